import {
  ACTIVITY_CAP,
  ACTIVITY_SOURCES,
  activityId,
  APPEND,
  joinActivity,
  OLDER_ACTIVITY_FORMAT,
  olderThan,
  type ActivityEntry,
  type ActivitySource,
  type OlderActivity,
} from '@/lib/activity/record';
import { AppError, messageOf } from '@/lib/errors';
import { cutTexts, jsonBytes } from '@/lib/fit';
import type { Fleet } from '@/lib/fleet/fleet';
import type { KubeObject } from '@/lib/kube/object';
import { NAMESPACES } from '@/lib/kube/resources';
import { unreadableRecord } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { log } from '../process/log';
import { Batches } from './batches';
import { Records, type Decoded } from './records';

/** About twenty-five entries. Each write repeats half of this on average. */
const LATEST_BYTES = 6 * 1024;

/** Stores one source's entries. Without a namespace's UID, an entry is the platform's. */
export interface ActivityWriter {
  /** Keeps an entry for the next `flush`. */
  add(namespaceUid: string | undefined, entry: ActivityEntry): void;
  flush(): Promise<void>;
  /** Stores an entry now. It never rejects, because the change has been made and its log line written. */
  append(namespaceUid: string | undefined, entry: ActivityEntry): Promise<void>;
}

/** Puts each entry in the server's log, and in its namespace's activity. */
export class ActivityLog {
  constructor(
    private readonly client: KubeClient,
    private readonly fleet: Fleet,
    private readonly writer: ActivityWriter,
  ) {}

  /** Never rejects. */
  async record(entries: ActivityEntry[]): Promise<void> {
    const writes: Promise<void>[] = [];
    for (const entry of entries) {
      const { user, action, namespace, controlPlane, request, run } = entry;
      log.info('activity', { user, action, namespace, controlPlane, request, run });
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

/** One source's activity without a store, which is capped. A namespace has a small record of the latest, and one of the rest. */
export class ActivityRecords implements ActivityWriter {
  private readonly latest: Records<ActivityEntry[]>;
  private readonly older: Records<OlderActivity>;
  private readonly batches: Batches<ActivityEntry>;

  constructor(
    client: KubeClient,
    private readonly source: ActivitySource,
  ) {
    this.latest = new Records(client, ACTIVITY_SOURCES[source]);
    this.older = new Records(client, OLDER_ACTIVITY_FORMAT);
    this.batches = new Batches(APPEND[source], (id, entries) => this.write(id, entries));
  }

  add(namespaceUid: string | undefined, entry: ActivityEntry): void {
    this.batches.add(activityId(namespaceUid), cutTexts(entry));
  }

  flush(): Promise<void> {
    return this.batches.flushAll();
  }

  append(namespaceUid: string | undefined, entry: ActivityEntry): Promise<void> {
    this.add(namespaceUid, entry);
    return this.batches.flush(activityId(namespaceUid));
  }

  /** Newest first. */
  async read(namespaceUid: string | undefined): Promise<ActivityEntry[]> {
    const id = activityId(namespaceUid);
    // In this order, entries that are being moved are found in one record or the other.
    const latest = await this.latest.fetch(id);
    if (latest && !latest.content) throw unreadableRecord(latest.metadata);
    return joinActivity(this.source, await this.older.read(this.latest.ref(id).name), latest);
  }

  /**
   * For a move to the store: the entries of each readable record, with no repeats counted across the two, and those
   * records in an order of deletion that leaves the lists as they are.
   */
  async readApart(id: string): Promise<{ lists: ActivityEntry[][]; records: KubeObject[] }> {
    const latest = await this.latest.fetch(id);
    const older = await this.older.fetch(this.latest.ref(id).name);
    return {
      lists: [olderThan(this.source, older?.content, latest?.content && latest.metadata.uid), latest?.content ?? []],
      records: [older, latest].flatMap((record) => (record?.content ? record : [])),
    };
  }

  /** Gives a namespace the activity that it had under an earlier UID. An unreadable record stays where it is. */
  async carry(earlierUid: string, uid: string): Promise<void> {
    const earlier = await this.read(earlierUid).catch((error: unknown) => {
      if (error instanceof AppError) return [];
      throw error;
    });
    if (earlier.length === 0) return;
    await this.older.change(this.latest.ref(uid).name, (older) => ({
      ...older,
      entries: [...(older?.entries ?? []), ...earlier].slice(0, ACTIVITY_CAP),
    }));
    await this.older.remove(this.latest.ref(earlierUid).name);
    await this.latest.remove(earlierUid);
  }

  private async write(id: string, added: ActivityEntry[]): Promise<void> {
    const entries = await this.latest.change(id, (stored = []) => APPEND[this.source](stored, added));
    if (jsonBytes(entries) <= LATEST_BYTES) return;
    // The entries are stored, so a failure here must not have them written again. The next write moves them.
    await this.moveToOlder(id).catch((error: unknown) =>
      log.warn('cannot move older activity', { record: id, cause: messageOf(error) }),
    );
  }

  /** Copies the latest entries and then deletes them. A crash or another replica in between loses and doubles nothing. */
  private async moveToOlder(id: string): Promise<void> {
    let latest: Decoded<ActivityEntry[]> | undefined;
    await this.older.change(this.latest.ref(id).name, async (older) => {
      // It is read after the older record, so that it cannot be behind the copy that is there.
      latest = await this.latest.fetch(id);
      const uid = latest?.metadata.uid ?? '';
      return (
        latest?.content && { entries: olderThan(this.source, older, uid), copied: { uid, entries: latest.content } }
      );
    });
    if (latest?.content) await this.latest.remove(latest).catch(ignoring(409));
  }
}
