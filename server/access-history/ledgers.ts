import { promisify } from 'node:util';
import { gunzipSync, gzip } from 'node:zlib';
import { z } from 'zod';
import { entriesSchema, fitted, withChanges, type Change, type Ledger } from '@/lib/access-history/ledger';
import { orUndefined } from '@/lib/errors';
import { jsonFormat, unreadableRecord } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';
import type { Decoded } from '../cluster/records';

/** Room for about 5,000 grants with ordinary names. */
const MAX_JSON_BYTES = 2 * 1024 * 1024;
const MAX_PACKED_BYTES = 384 * 1024;
/** Every replica caches ledgers up to this size, as most are. A larger one is read when it is needed. */
const CACHED_BYTES = 4 * 1024;

const storedSchema = z.object({
  /** The entries as gzipped JSON, in base64. */
  packed: z.string(),
  completeFrom: z.string().optional(),
  isOverfull: z.boolean().optional(),
  /** The last change in it, so that none is applied twice if the answer to a write is lost. */
  last: z.object({ term: z.string(), number: z.number() }),
});
/** Only the cache has `uncachedBytes`, in place of `packed`. */
type Stored = z.infer<typeof storedSchema> & { uncachedBytes?: number };

const LEDGER_FORMAT = jsonFormat<Stored>({ record: 'access-history', version: '1' }, 'ledger', storedSchema);

/** A change, with its place among those of one leader's term. */
export type Numbered = Change & { number: number };

function unpack({ packed, completeFrom, isOverfull }: Stored): Ledger | undefined {
  const text = (): string => gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: MAX_JSON_BYTES }).toString();
  return orUndefined(() => ({ entries: entriesSchema.parse(JSON.parse(text())), completeFrom, isOverfull }));
}

async function pack(whole: Ledger): Promise<Omit<Stored, 'last'> & { isEmpty: boolean }> {
  for (let room = MAX_JSON_BYTES; ; room *= 0.75) {
    const { entries, ...rest } = fitted(whole, room, Date.now());
    const packed = (await promisify(gzip)(JSON.stringify(entries))).toString('base64');
    const isEmpty = entries.length === 0 && !rest.completeFrom && !rest.isOverfull;
    if (packed.length <= MAX_PACKED_BYTES) return { ...rest, packed, isEmpty };
  }
}

/** The stored history of grants, one record for each tenant and part. */
export class Ledgers {
  private readonly records: RecordStore<Stored>;
  /** Those whose entries turned out to be damaged. */
  private readonly damaged = new WeakSet<Decoded<Stored>>();

  constructor(manager: Manager) {
    this.records = new RecordStore(manager, LEDGER_FORMAT, {
      feature: 'Recording who has had access',
      keep: (stored) =>
        stored.packed.length > CACHED_BYTES ? { ...stored, packed: '', uncachedBytes: stored.packed.length } : stored,
    });
  }

  get isCurrent(): boolean {
    return this.records.isCurrent;
  }

  ids(): string[] {
    return [...this.records.cache.values()].map((record) => this.records.idOf(record));
  }

  sizeOf(id: string): number {
    const { uncachedBytes, packed = '' } = this.records.cached(id)?.content ?? {};
    return uncachedBytes ?? packed.length;
  }

  /** Undefined if it is known to be unreadable. */
  summaryOf(id: string): Omit<Ledger, 'entries'> | undefined {
    const record = this.records.cached(id);
    return record ? (this.damaged.has(record) ? undefined : record.content) : {};
  }

  /** Undefined if there is none, or if it is unreadable, which `summaryOf` then says. */
  async read(id: string): Promise<Ledger | undefined> {
    const cached = this.records.cached(id);
    const stored = cached?.content?.uncachedBytes ? (await this.records.fetch(id))?.content : cached?.content;
    const ledger = stored && unpack(stored);
    if (cached && stored && !ledger) this.damaged.add(cached);
    return ledger;
  }

  /** It reads afresh, since a cache that lags would hide a former leader's last write. It rejects on a conflict. */
  async apply(id: string, changes: Numbered[], term: string, signal: AbortSignal): Promise<void> {
    const record = await this.records.fetch(id);
    const stored = record?.content;
    const before = stored && unpack(stored);
    if (record && !before) throw unreadableRecord(record.metadata, LEDGER_FORMAT);
    const applied = stored?.last.term === term ? stored.last.number : 0;
    const fresh = changes.filter(({ number }) => number > applied);
    const after = withChanges(before, fresh);
    const isSame =
      after.entries.length === before?.entries.length &&
      after.entries.every((entry, index) => entry === before.entries[index]) &&
      after.completeFrom === before.completeFrom &&
      fitted(after, Infinity, Date.now()).entries.length === after.entries.length;
    if (isSame && after.entries.length > 0) return;

    const { isEmpty, ...packed } = await pack(after);
    signal.throwIfAborted();
    const next = { ...packed, last: { term, number: fresh.at(-1)?.number ?? applied } };
    if (isEmpty) await (record && this.records.remove(record));
    else await (record ? this.records.replace(record, next) : this.records.create(id, next));
  }
}
