import { activityRecord, activityRef, appendActivity, readActivity, type ActivityEntry } from '@/lib/activity/record';
import { messageOf } from '@/lib/errors';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { retryPatiently } from '../kube/errors';
import { log } from '../process/log';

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
    const { name } = activityRef(namespaceUid);
    let batch = this.waiting.get(name);
    if (!batch) {
      const entries: ActivityEntry[] = [];
      const written = (this.latest.get(name)?.written ?? Promise.resolve()).then(async () => {
        this.waiting.delete(name);
        await retryPatiently(() => this.write(namespaceUid, entries)).catch((error: unknown) =>
          log.warn('cannot store activity', { record: name, cause: messageOf(error) }),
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

  private async write(namespaceUid: string | undefined, added: ActivityEntry[]): Promise<void> {
    const ref = activityRef(namespaceUid);
    const stored = await this.client.get(CONFIG_MAPS, ref);
    const entries = stored ? readActivity(stored) : [];
    if (!entries) throw new Error('This release cannot read the record, and leaves it as it is.');
    const record = activityRecord(ref.name, appendActivity(entries, added));
    if (stored) await this.client.update(CONFIG_MAPS, { ...stored, data: record.data });
    else await createWithNamespace(this.client, CONFIG_MAPS, record);
  }
}
