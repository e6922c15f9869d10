import { ACTIVITY_FORMAT, activityRef, appendActivity, type ActivityEntry } from '@/lib/activity/record';
import { messageOf } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { NAMESPACES } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';
import { log } from '../process/log';
import { changeRecord } from './records';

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

interface Batch {
  entries: ActivityEntry[];
  written: Promise<void>;
}

/** Appends to the records, one write at a time for each: entries that arrive meanwhile share the next. */
export class ActivityWriter {
  private readonly waiting = new Map<string, Batch>();
  private readonly latest = new Map<string, Batch>();

  constructor(private readonly client: KubeClient) {}

  /** Never rejects: the change has been made, and its log line written. */
  append(namespaceUid: string | undefined, entry: ActivityEntry): Promise<void> {
    const ref = activityRef(namespaceUid);
    const { name } = ref;
    let batch = this.waiting.get(name);
    if (!batch) {
      const entries: ActivityEntry[] = [];
      const written = (this.latest.get(name)?.written ?? Promise.resolve()).then(async () => {
        this.waiting.delete(name);
        await changeRecord(this.client, ACTIVITY_FORMAT, ref, (stored = []) => appendActivity(stored, entries)).catch(
          (error: unknown) => log.warn('cannot store activity', { record: name, cause: messageOf(error) }),
        );
        if (this.latest.get(name)?.entries === entries) this.latest.delete(name);
      });
      batch = { entries, written };
      this.waiting.set(name, batch);
      this.latest.set(name, batch);
    }
    batch.entries.push(entry);
    return batch.written;
  }
}
