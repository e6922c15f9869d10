import { ACTIVITY_FORMAT, activityRef, appendActivity, type ActivityEntry } from '@/lib/activity/record';
import { messageOf } from '@/lib/errors';
import type { KubeClient } from '../kube/client';
import { log } from '../process/log';
import { changeRecord } from './records';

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
