import { groupBy } from '../group-by';
import { BYTES, DAY, dayOf, Days, eachDayOf, ERRORS, firstDayAt, OBJECTS, REQUESTS, SECONDS, UNMEASURED } from './days';
import { accountKey, OTHERS, type Account, type AccountRef, type Line } from './record';

type LineChange = { name: string } & (
  | { kind: 'counted'; at: number; requests: number; errors: number }
  | { kind: 'measured'; at: number; objects: number; bytes: number }
  | { kind: 'began'; from: number }
  | { kind: 'ended'; from: number; to: number }
  /** Nobody saw it go. `to` is when it was last known to exist. */
  | { kind: 'vanished'; from: number; to: number }
);

/** `costCentre` is empty for none, and undefined where it is not known. */
export type Change = AccountRef & { costCentre?: string } & (LineChange | { kind: 'tidied' });

/** Deleted control planes that keep a line of their own in one shard: of one namespace, and of all. */
export const DELETED_LINES = { account: 16, shard: 96 };
const SHARD_BYTES = 900_000;
/** Replicas hear of one deletion at slightly different times. */
const REPLICA_LAG = 2;

/** A line while it is being changed. */
type Draft = Omit<Line, 'first' | 'days'> & { days: Days };

const draftOf = ({ first, days, ...line }: Line): Draft => ({ ...line, days: new Days({ first, days }) });
const later = (a: number | undefined, b: number | undefined): number | undefined =>
  Math.max(a ?? 0, b ?? 0) || undefined;

function storedLines(drafts: Draft[], now: number): Line[] {
  return drafts
    .map(({ days, ...line }) => ({ ...line, ...days.stored(firstDayAt(now)) }))
    .filter(({ days, runningSince }) => days !== '' || runningSince !== undefined);
}

/** What a shard becomes. It also drops the days that are too old, and keeps the shard within its size. */
export function applyChanges(shard: Account[], changes: Change[], now: number): Account[] {
  const accounts = new Map(shard.map((account) => [accountKey(account), account]));
  for (const [key, own] of groupBy(changes, accountKey)) {
    const { namespace, uid } = own[0] as Change;
    const stored = accounts.get(key);
    const drafts = new Map(stored?.lines.map((line) => [line.name, draftOf(line)]));
    let costCentre = stored?.costCentre;
    for (const change of own) {
      costCentre = change.costCentre ?? costCentre;
      if (change.kind === 'tidied') continue;
      const draft = drafts.get(change.name) ?? { name: change.name, days: new Days() };
      drafts.set(change.name, draft);
      apply(draft, change, drafts.get(OTHERS)?.endedAt, now);
    }
    const lines = storedLines([...drafts.values()], now);
    accounts.set(key, { namespace, uid, costCentre: costCentre || undefined, lines });
  }
  const filled = [...accounts.values()].filter(({ lines }) => lines.length > 0);
  return fitted(filled, now);
}

function apply(line: Draft, change: LineChange, foldedUntil = 0, now: number): void {
  const { days, runningSince = Infinity, endedAt } = line;
  switch (change.kind) {
    case 'counted':
      days.add(dayOf(change.at), REQUESTS, change.requests);
      days.add(dayOf(change.at), ERRORS, change.errors);
      line.countedAt = later(line.countedAt, change.at);
      return;
    case 'measured':
      days.set(dayOf(change.at), OBJECTS, change.objects);
      return days.set(dayOf(change.at), BYTES, change.bytes);
    case 'began':
      line.runningSince ??= Math.max(change.from, endedAt ?? 0);
      return;
    case 'vanished':
      return runningSince === change.from ? end(line, change, now) : undefined;
    case 'ended': {
      const isFolded = endedAt === undefined && runningSince > change.to && change.to <= foldedUntil + REPLICA_LAG;
      if (!isFolded) end(line, change, now);
    }
  }
}

function end(line: Draft, { from, to }: { from: number; to: number }, now: number): void {
  const { days, runningSince = Infinity, endedAt = 0 } = line;
  eachDayOf(Math.max(from, endedAt, firstDayAt(now) * DAY), to, (day, seconds) => days.add(day, SECONDS, seconds));
  line.endedAt = Math.max(endedAt, to);
  if (runningSince > to && runningSince !== Infinity) return;
  line.runningSince = undefined;
  // A day's size is what was there at its end. Otherwise one that moved would count twice.
  for (const field of [OBJECTS, BYTES]) days.set(dayOf(to), field, UNMEASURED);
}

/** The last is the one that may still be running. */
function merged(name: string, lines: Line[], now: number): Line[] {
  const sum: Draft = { name, runningSince: lines.at(-1)?.runningSince, days: new Days() };
  for (const line of lines) {
    sum.days.addAll(new Days(line));
    sum.endedAt = later(sum.endedAt, line.endedAt);
    sum.countedAt = later(sum.countedAt, line.countedAt);
  }
  return storedLines([sum], now);
}

const deletedIn = ({ lines }: Account): Line[] =>
  lines.filter((line) => line.name !== OTHERS && line.runningSince === undefined && line.endedAt !== undefined);

/** Sums all but the latest deleted control planes into one line, so the namespace's totals stay as they are. */
function folded(account: Account, keep: number, now: number): Account {
  const latestFirst = deletedIn(account).sort((a, b) => (b.endedAt ?? 0) - (a.endedAt ?? 0));
  if (latestFirst.length <= keep) return account;
  const older = new Set([...latestFirst.slice(keep), ...account.lines.filter(({ name }) => name === OTHERS)]);
  const lines = [...account.lines.filter((line) => !older.has(line)), ...merged(OTHERS, [...older], now)];
  return { ...account, lines };
}

/** Whatever has to go is taken from the namespaces that have the most. */
function fitted(shard: Account[], now: number): Account[] {
  const counts = shard.map((account) => deletedIn(account).length);
  let keep = DELETED_LINES.account;
  while (counts.reduce((sum, count) => sum + Math.min(count, keep), 0) > DELETED_LINES.shard) keep--;
  const accounts = shard.map((account) => folded(account, keep, now));

  const sizeOf = (value: unknown): number => JSON.stringify(value).length;
  let excess = sizeOf(accounts) - SHARD_BYTES;
  for (const account of accounts.toSorted((a, b) => b.lines.length - a.lines.length)) {
    if (excess <= 0) break;
    const drafts = account.lines.map(draftOf);
    for (const { days } of drafts) days.forgetMeasurements();
    const smaller = { ...account, lines: storedLines(drafts, now) };
    excess -= sizeOf(account) - sizeOf(smaller);
    accounts[accounts.indexOf(account)] = smaller;
  }
  return accounts;
}

/** Gives the history of namespaces that were restored to their new UIDs. `uids` has each by the earlier one. */
export function relinked(shard: Account[], uids: ReadonlyMap<string, string>, now: number): Account[] {
  const earlierFirst = shard.toSorted((a, b) => Number(uids.has(b.uid)) - Number(uids.has(a.uid)));
  const renamed = earlierFirst.map((account) => ({ ...account, uid: uids.get(account.uid) ?? account.uid }));
  return [...groupBy(renamed, accountKey).values()].map((same) => {
    const all = same.flatMap(({ lines }) => lines);
    const lines = [...groupBy(all, ({ name }) => name)].flatMap(([name, each]) => merged(name, each, now));
    return { ...(same.at(-1) as Account), lines };
  });
}

/** The same changes in fewer, so that what waits for a write does not grow with the wait. */
export function condensed(changes: Change[]): Change[] {
  const kept = new Map<string, Change>();
  for (const change of changes) {
    const subject = `${change.kind}/${accountKey(change)}`;
    const key =
      change.kind === 'tidied'
        ? subject
        : `${subject}/${change.name}/${'at' in change ? dayOf(change.at) : change.from}`;
    const earlier = kept.get(key);
    const isSum = change.kind === 'counted' && earlier?.kind === 'counted';
    kept.set(
      key,
      isSum
        ? { ...change, requests: earlier.requests + change.requests, errors: earlier.errors + change.errors }
        : change,
    );
  }
  return [...kept.values()];
}
