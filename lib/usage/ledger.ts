import { BYTES, DAY, Days, ERRORS, OBJECTS, REQUESTS, SECONDS, UNMEASURED, USAGE_DAYS } from './days';
import { accountKey, OTHERS, type Account, type AccountRef, type Line } from './record';

/** After the fields of a day: how many control planes were measured, and how many existed and were not. */
export const [MEASURED, MISSED, SUMS] = [5, 6, 7];

/** For each day that is shown, oldest first, the sums of some lines. */
export const noSums = (): Float64Array => new Float64Array(USAGE_DAYS * SUMS);

export function addTo(sums: Float64Array, index: number, field: number, amount: number): void {
  sums[index * SUMS + field] = (sums[index * SUMS + field] ?? 0) + amount;
}

/** A line, with its totals over the days that are shown. */
export interface Entry {
  line: Line;
  requests: number;
  errors: number;
  seconds: number;
}

export function addLine(sums: Float64Array, line: Line, firstDay: number, sign: 1 | -1 = 1): Entry {
  const days = new Days(line);
  const entry = { line, requests: 0, errors: 0, seconds: 0 };
  for (let index = 0; index < USAGE_DAYS; index++) {
    const day = firstDay + index;
    entry.requests += days.get(day, REQUESTS);
    entry.errors += days.get(day, ERRORS);
    entry.seconds += days.get(day, SECONDS);
    const isMeasured = days.get(day, BYTES) !== UNMEASURED;
    for (let field = 0; field <= BYTES; field++)
      if (field < OBJECTS || isMeasured) addTo(sums, index, field, sign * days.get(day, field));
    if (isMeasured) addTo(sums, index, MEASURED, sign);
    else if ((line.runningSince ?? Infinity) < (day + 1) * DAY) addTo(sums, index, MISSED, sign);
  }
  return entry;
}

/** One namespace's history, from all its shards. */
export interface Book extends AccountRef {
  costCentre?: string;
  sums: Float64Array;
  entries: Map<string, Entry>;
  /** Each shard's line for older deleted control planes. */
  others: Map<string, Entry>;
}

/** Running sums of the cached shards, so that a report reads no line's days. */
export class Ledger {
  private readonly shards = new Map<string, Account[]>();
  private readonly books = new Map<string, Book>();

  constructor(private firstDay: number) {}

  put(id: string, shard: Account[] = []): void {
    const previous = this.shards.get(id) ?? [];
    this.shards.set(id, shard);
    // The cache shares the parts of a record that have not changed.
    for (const account of previous) if (!shard.includes(account)) this.count(id, account, -1);
    for (const account of shard) if (!previous.includes(account)) this.count(id, account, 1);
  }

  /** By `accountKey`. The first call of a new day sums everything again. */
  from(firstDay: number): ReadonlyMap<string, Book> {
    if (firstDay !== this.firstDay) {
      this.firstDay = firstDay;
      this.books.clear();
      for (const [id, shard] of this.shards) for (const account of shard) this.count(id, account, 1);
    }
    return this.books;
  }

  private count(id: string, account: Account, sign: 1 | -1): void {
    const { namespace, uid, costCentre, lines } = account;
    const key = accountKey(account);
    const book: Book = this.books.get(key) ?? { namespace, uid, sums: noSums(), entries: new Map(), others: new Map() };
    if (sign > 0) book.costCentre = costCentre;
    for (const line of lines) {
      const entry = addLine(book.sums, line, this.firstDay, sign);
      const [entries, name] = line.name === OTHERS ? [book.others, id] : [book.entries, line.name];
      if (sign > 0) entries.set(name, entry);
      else entries.delete(name);
    }
    if (book.entries.size + book.others.size > 0) this.books.set(key, book);
    else this.books.delete(key);
  }
}
