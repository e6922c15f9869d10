import { randomBytes, randomInt } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { isFull, STUCK_MS, type Waiting } from '@/lib/activity/backlog';
import { inOrder, withLost, type HistoryEntry } from '@/lib/activity/entries';
import type { Stream } from '@/lib/activity/files';
import { activityId, type ActivityEntry, type ActivitySource } from '@/lib/activity/record';
import { messageOf, orUndefined } from '@/lib/errors';
import { cutTexts } from '@/lib/fit';
import { Index } from '@/lib/kube/store';
import { jsonFormat } from '@/lib/state';
import type { ActivityWriter } from '../cluster/activity-log';
import type { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';
import { Records, type Decoded } from '../cluster/records';
import { KeyedLimit } from '../process/keyed-limit';
import { log } from '../process/log';
import { mapAtOnce } from '../process/timing';

/** A replica adds to its record until it has this many, so that a write stays small. */
const ENTRIES_PER_RECORD = 100;
/** Even the longest entries then fit into a record. */
const ENTRIES_PER_WRITE = 400;
/** How many entries of one stream a replica holds while the API server does not take them. */
const MOST_UNWRITTEN = 50_000;
const WRITES_AT_ONCE = 8;
const NO_ROOM = "they could not be stored for too long. Planedeck's log has them";

/** `entries` is gzipped JSON in base64, which keeps a backlog small both in etcd and in every replica's cache. */
const batchSchema = z.object({
  first: z.string(),
  last: z.string(),
  entries: z.string().refine((text) => Array.isArray(orUndefined(() => unpack({ entries: text })))),
});
type Batch = z.infer<typeof batchSchema>;

/** Its id is the source, the home and a random suffix. */
const PENDING_FORMAT = jsonFormat({ record: 'pending-activity', version: '1' }, 'batch', batchSchema);

export function unpack({ entries }: { entries: string }): HistoryEntry[] {
  return JSON.parse(gunzipSync(Buffer.from(entries, 'base64')).toString()) as HistoryEntry[];
}

function pack(added: HistoryEntry[]): Batch {
  const all = inOrder(added);
  const entries = gzipSync(JSON.stringify(all)).toString('base64');
  return { first: all.at(-1)?.at ?? '', last: all[0]?.at ?? '', entries };
}

export type PendingRecord = Decoded<Batch> & Stream & Waiting;

/** What one replica has yet to write of one stream. */
interface Outbox extends Stream {
  entries: HistoryEntry[];
  /** The gaps that have grown since they were written, by id, and the latest of all. */
  gaps: Map<string, HistoryEntry>;
  lastGap?: HistoryEntry;
  lastAdded?: { at: string; id: number };
  record?: { id: string; size: number };
}

/**
 * With a store, entries wait in the cluster until the leader has put them there, so neither a slow store nor a killed
 * process loses one that was written. Each replica has records of its own, and nothing in them is folded or dropped.
 */
export class PendingActivity {
  readonly records: RecordStore<Batch>;
  private readonly byHome: Index<Decoded<Batch>>;
  private readonly outboxes = new Map<string, Outbox>();
  private readonly turns = new KeyedLimit(1);

  constructor(private readonly manager: Manager) {
    this.records = new RecordStore(manager, PENDING_FORMAT, { feature: 'Keeping activity in the store' });
    this.byHome = new Index(this.records.cache, (record) => this.streamOf(record).home);
  }

  /** Any writer's `flush` also repeats the other source's failed writes. */
  writer(source: ActivitySource): ActivityWriter {
    const add = (uid: string | undefined, entry: ActivityEntry): string =>
      this.add({ home: activityId(uid), source }, cutTexts(entry));
    return {
      add,
      append: (uid, entry) => this.flush(add(uid, entry)),
      flush: async () => void (await mapAtOnce(WRITES_AT_ONCE, [...this.outboxes.keys()], (key) => this.flush(key))),
    };
  }

  streamOf(record: Decoded<Batch>): Stream {
    const [source, ...rest] = this.records.idOf(record).split('-');
    return { source: source === 'kubectl' ? source : 'planedeck', home: rest.slice(0, -1).join('-') };
  }

  /** The records of one home, or of all. */
  of(home?: string): PendingRecord[] {
    return (home === undefined ? [...this.records.cache.values()] : this.byHome.get(home)).map((record) => ({
      ...record,
      ...this.streamOf(record),
      bytes: record.content?.entries.length ?? 0,
      createdAt: Date.parse(record.metadata.creationTimestamp ?? ''),
    }));
  }

  /** Those that the leader should have moved long ago. */
  stuck(records = this.of()): PendingRecord[] {
    return records.filter(({ content, createdAt }) => content && Date.now() - createdAt > STUCK_MS);
  }

  private add(stream: Stream, entry: ActivityEntry): string {
    const key = `${stream.source}-${stream.home}`;
    const outbox: Outbox = this.outboxes.get(key) ?? { ...stream, entries: [], gaps: new Map() };
    this.outboxes.set(key, outbox);
    // Random steps keep the order within a millisecond. A counter would tell a cursor's reader how much others have done.
    const { at, id: earlier = 0 } = outbox.lastAdded ?? {};
    const id = at === entry.at ? earlier + randomInt(1, 2 ** 32) : randomInt(2 ** 47);
    outbox.lastAdded = { at: entry.at, id };
    const added = { ...entry, id: id.toString(16).padStart(12, '0') };
    if (outbox.entries.length < MOST_UNWRITTEN) outbox.entries.push(added);
    else lose(outbox, [added]);
    return key;
  }

  /** Never rejects. What is not written waits for the next time, when its ids keep it from being doubled. */
  private flush(key: string): Promise<void> {
    return this.turns.run(key, async () => {
      const outbox = this.outboxes.get(key);
      if (!outbox) return;
      if (outbox.entries.length + outbox.gaps.size === 0) {
        if (this.byHome.get(outbox.home).length === 0) this.outboxes.delete(key);
        return;
      }
      await this.write(key, outbox).catch((error: unknown) => {
        outbox.record = undefined;
        log.warn('cannot store activity', { record: key, cause: messageOf(error) });
      });
    });
  }

  /** Only what is there at the start, so that a stream that never rests holds up no other. */
  private async write(key: string, outbox: Outbox): Promise<void> {
    const waiting = this.of(outbox.home).filter(({ source, content }) => content && source === outbox.source);
    if (!this.manager.service.canWrite) outbox.entries = [];
    else if (isFull(waiting, Date.now())) lose(outbox, outbox.entries.splice(0));
    for (let left = outbox.entries.length; left > 0; left -= ENTRIES_PER_WRITE) {
      const entries = outbox.entries.slice(0, Math.min(left, ENTRIES_PER_WRITE));
      await this.put(key, outbox, entries, entries.length);
      outbox.entries.splice(0, entries.length);
    }
    for (const gap of [...outbox.gaps.values()]) {
      await this.put(key, outbox, [gap], 0);
      if (outbox.gaps.get(gap.id) === gap) outbox.gaps.delete(gap.id);
    }
  }

  private async put(key: string, outbox: Outbox, entries: HistoryEntry[], size: number): Promise<void> {
    const { service, signal } = this.manager;
    if (!outbox.record || (size > 0 && outbox.record.size + size > ENTRIES_PER_RECORD))
      outbox.record = { id: `${key}-${randomBytes(6).toString('hex')}`, size: 0 };
    outbox.record.size += size;
    // A write waits to be seen in the cache, which is in vain once the watch has ended.
    const records = this.records.isCurrent && !signal.aborted ? this.records : new Records(service, PENDING_FORMAT);
    await records.change(outbox.record.id, (stored) => pack([...entries, ...(stored ? unpack(stored) : [])]));
  }
}

function lose(outbox: Outbox, entries: HistoryEntry[]): void {
  for (const entry of entries) {
    outbox.lastGap = withLost(outbox.lastGap, entry, NO_ROOM);
    outbox.gaps.set(outbox.lastGap.id, outbox.lastGap);
  }
}
