import { firstSorted } from '../first-sorted';
import { compareText } from '../kube/object';
import type { Measurement } from '../meter/api';
import type { Grouping, SortField, UsageDay, UsageFilter, UsageRow, UsageTotals } from './api';
import {
  BYTES,
  DAY,
  dayOf,
  eachDayOf,
  ERRORS,
  firstDayAt,
  OBJECTS,
  REQUESTS,
  SECONDS,
  timestampOf,
  USAGE_DAYS,
} from './days';
import { addLine, addTo, MEASURED, MISSED, noSums, SUMS, type Book, type Entry } from './ledger';
import { OTHERS, type Clock } from './record';

/** A control plane that exists. */
export interface Present {
  name: string;
  from: number;
  /** When its deletion began, if it has. */
  to?: number;
  size?: Pick<Measurement, 'objects' | 'bytes' | 'measuredAt' | 'incomplete'>;
}

/** A namespace that the reader may see, with what it holds now and its history. */
export interface Tenancy {
  namespace: string;
  costCentre?: string;
  isDeleted: boolean;
  /** Whether all the records that could hold its history can be read. */
  isKnown: boolean;
  present: Present[];
  book?: Book;
}

/** A row while it is being summed. Only those that are shown are turned into the API's. */
export class Sum {
  bytes: number | null = null;
  objects: number | null = null;
  requests: number | null = null;
  errors: number | null = null;
  /** In seconds, until it is shown. */
  hours: number | null = null;
  controlPlanes = 0;
  unmeasured = 0;
  measuredAt: string | null = null;
  countedAt = 0;

  constructor(
    readonly namespace: string,
    readonly name: string,
    readonly costCentre: string | undefined,
    readonly deleted: boolean,
  ) {}

  add(part: Sum): void {
    this.bytes = plus(this.bytes, part.bytes);
    this.objects = plus(this.objects, part.objects);
    this.requests = plus(this.requests, part.requests);
    this.errors = plus(this.errors, part.errors);
    this.hours = plus(this.hours, part.hours);
    this.controlPlanes += part.controlPlanes;
    this.unmeasured += part.unmeasured;
    this.countedAt = Math.max(this.countedAt, part.countedAt);
    if (part.measuredAt && (!this.measuredAt || part.measuredAt < this.measuredAt)) this.measuredAt = part.measuredAt;
  }

  get totals(): UsageTotals {
    const { objects, bytes, unmeasured, requests, errors, controlPlanes, measuredAt } = this;
    const countedAt = this.countedAt ? timestampOf(this.countedAt) : null;
    const hours = this.hours && hoursOf(this.hours);
    return { objects, bytes, unmeasured, requests, errors, hours, controlPlanes, measuredAt, countedAt };
  }

  get row(): UsageRow {
    const { namespace, name, costCentre, deleted } = this;
    return { namespace, name, costCentre, deleted, ...this.totals };
  }
}

const plus = (a: number | null, b: number | null): number | null => (b === null ? a : (a ?? 0) + b);
const hoursOf = (seconds: number): number => Math.round(seconds / 3.6) / 1000;

interface Report {
  /** The first of them in the filter's order, and how many there are in all. */
  rows: Sum[];
  total: number;
  totals: UsageTotals;
  days: UsageDay[];
}

/** Adds the time that is not stored yet, and the present sizes, to the history. Without a clock nothing is being counted. */
export function reportOn(
  tenancies: Tenancy[],
  filter: UsageFilter,
  clock: Clock | undefined,
  now: number,
  mostRows = Infinity,
): Report {
  const { groupBy = 'controlPlane', sort = '-bytes', name, costCentre } = filter;
  const matching = tenancies.filter((each) => costCentre === undefined || (each.costCentre ?? '') === costCentre);
  const sums = noSums();
  const all = new Sum('', '', undefined, false);
  const rows: Sum[] = [];
  const centres = new Map<string, Sum>();

  for (const tenancy of matching) {
    const own = rowsOf(name === undefined ? tenancy : narrowed(tenancy, name, now), sums, clock, now);
    if (own.length === 0) continue;
    const group = groupFor(tenancy, groupBy, centres);
    for (const row of own) {
      all.add(row);
      if (group) group.add(row);
      else rows.push(row);
    }
    if (group && groupBy === 'tenant') rows.push(group);
  }
  const unsorted = rows.concat([...centres.values()]);
  return {
    rows: firstSorted(unsorted, mostRows, orderOf(sort)),
    total: unsorted.length,
    totals: all.totals,
    days: daysOf(sums, all, clock, now),
  };
}

function groupFor(
  { namespace, costCentre, isDeleted }: Tenancy,
  by: Grouping,
  centres: Map<string, Sum>,
): Sum | undefined {
  if (by !== 'costCentre') return by === 'tenant' ? new Sum(namespace, namespace, costCentre, isDeleted) : undefined;
  const centre = centres.get(costCentre ?? '') ?? new Sum('', costCentre ?? '', costCentre, false);
  centres.set(centre.name, centre);
  return centre;
}

function narrowed(tenancy: Tenancy, name: string, now: number): Tenancy {
  const { book } = tenancy;
  const present = tenancy.present.filter((each) => each.name === name);
  const line = book?.entries.get(name)?.line;
  if (!book || !line) return { ...tenancy, present, book: undefined };
  const sums = noSums();
  const entries = new Map([[name, addLine(sums, line, firstDayAt(now))]]);
  return { ...tenancy, present, book: { ...book, sums, entries, others: new Map() } };
}

/** One row for each of its control planes. Their days are added to `sums`. */
function rowsOf(tenancy: Tenancy, sums: Float64Array, clock: Clock | undefined, now: number): Sum[] {
  const { namespace, costCentre, isKnown, present } = tenancy;
  const book = isKnown ? tenancy.book : undefined;
  const firstDay = firstDayAt(now);
  const start = firstDay * DAY;
  if (book) for (let at = 0; at < sums.length; at++) sums[at] = (sums[at] ?? 0) + (book.sums[at] ?? 0);
  const addTime = (day: number, seconds: number): void => addTo(sums, day - firstDay, SECONDS, seconds);

  /** It has also run from `from` to `to`, which the entry does not hold yet. */
  function rowOf(name: string, isDeleted: boolean, entry: Entry | undefined, from = now, to = now): Sum {
    const row = new Sum(namespace, name, costCentre, isDeleted);
    if (!isKnown) return row;
    const [since, until] = [Math.max(from, start, entry?.line.endedAt ?? 0), Math.min(to, now)];
    eachDayOf(since, until, addTime);
    row.hours = (entry?.seconds ?? 0) + Math.max(0, until - since);
    if (!clock && !entry) return row;
    row.requests = entry?.requests ?? 0;
    row.errors = entry?.errors ?? 0;
    row.countedAt = entry?.line.countedAt ?? clock?.seenAt ?? 0;
    return row;
  }

  const rows = present.map(({ name, from, to, size }) => {
    const entry = book?.entries.get(name);
    // The time of one that is being deleted is stored at once, and may be in the sum of the older ones by now.
    const isStored = to !== undefined && !entry && Boolean(book?.others.size);
    const row = rowOf(name, false, entry, isStored ? now : from, to);
    row.controlPlanes = 1;
    if (size) ({ objects: row.objects, bytes: row.bytes, measuredAt: row.measuredAt } = size);
    if (!size || size.incomplete) row.unmeasured = 1;
    if (entry?.line.runningSince === undefined)
      for (let day = Math.max(firstDay, dayOf(from)); day < dayOf(now); day++) addTo(sums, day - firstDay, MISSED, 1);
    return row;
  });
  if (!book) return rows;

  const names = new Set(present.map(({ name }) => name));
  for (const [name, entry] of book.entries)
    if (!names.has(name)) rows.push(rowOf(name, true, entry, entry.line.runningSince, clock?.seenAt ?? 0));
  const others = new Sum(namespace, OTHERS, costCentre, true);
  for (const entry of book.others.values()) others.add(rowOf(OTHERS, true, entry));
  return book.others.size > 0 ? [...rows, others] : rows;
}

function daysOf(sums: Float64Array, present: Sum, clock: Clock | undefined, now: number): UsageDay[] {
  return Array.from({ length: USAGE_DAYS }, (_, index) => {
    const day = firstDayAt(now) + index;
    const sum = (field: number): number => sums[index * SUMS + field] ?? 0;
    const isCounted = present.requests !== null && (day >= dayOf(clock?.since ?? Infinity) || sum(REQUESTS) > 0);
    // A day without a measurement has a size only if there was nothing to measure.
    const isMeasured = sum(MEASURED) > 0 || (isCounted && sum(MISSED) === 0 && sum(SECONDS) === 0);
    const { objects, bytes, unmeasured } =
      day === dayOf(now)
        ? present
        : { objects: isMeasured ? sum(OBJECTS) : null, bytes: isMeasured ? sum(BYTES) : null, unmeasured: sum(MISSED) };
    return {
      day: timestampOf(day * DAY).slice(0, 10),
      objects,
      bytes,
      unmeasured,
      requests: isCounted ? sum(REQUESTS) : null,
      errors: isCounted ? sum(ERRORS) : null,
      hours: isCounted || sum(SECONDS) > 0 ? hoursOf(sum(SECONDS)) : null,
    };
  });
}

/** What is unknown comes last in either direction. */
function orderOf(sort: string): (a: Sum, b: Sum) => number {
  const field = sort.replace('-', '') as SortField;
  const direction = sort.startsWith('-') ? -1 : 1;
  const byPlace = (a: Sum, b: Sum): number =>
    Number(a.deleted) - Number(b.deleted) || compareText(a.namespace, b.namespace) || compareText(a.name, b.name);
  if (field === 'name') return (a, b) => direction * compareText(a.name, b.name) || byPlace(a, b);
  return (a, b) => {
    const x = a[field];
    const y = b[field];
    if (x === y) return byPlace(a, b);
    return x === null ? 1 : y === null ? -1 : direction * (x - y);
  };
}
