import type { ActivityEntry } from '@/lib/activity/record';
import type { Fleet } from '@/lib/fleet/fleet';
import { NAMESPACES } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';
import { log } from '../process/log';
import { ActivityWriter } from './activity-writer';

/** Puts each entry in the server's log, and in its namespace's record. */
export class ActivityLog {
  private readonly writer: ActivityWriter;

  constructor(
    private readonly client: KubeClient,
    private readonly fleet: Fleet,
  ) {
    this.writer = new ActivityWriter(client);
  }

  /** Never rejects. */
  async record(entries: ActivityEntry[]): Promise<void> {
    const writes: Promise<void>[] = [];
    for (const entry of entries) {
      const { user, action, namespace, controlPlane, request } = entry;
      log.info('activity', { user, action, namespace, controlPlane, request });
      if (this.client.canWrite)
        writes.push(this.writer.append(await this.uidOf(namespace).catch(() => undefined), entry));
    }
    await Promise.all(writes);
  }

  private async uidOf(name: string | undefined): Promise<string | undefined> {
    if (!name) return undefined;
    const cached = this.fleet.namespaces.get({ name });
    // One that is going may already have been replaced.
    const current = cached && !cached.metadata.deletionTimestamp ? cached : await this.client.get(NAMESPACES, { name });
    return current?.metadata.uid;
  }
}
