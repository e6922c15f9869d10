import { byNewest, inOrder, type HistoryEntry, type Position } from './entries';

/** Some of the history, such as a file. Parts may overlap in time, and may hold the same entries. */
export interface Part {
  /** The times of its oldest and its newest entry, or any that enclose those. */
  first: string;
  last: string;
  /** Its entries, newest first. One that has been merged away since it was listed gives the parts to read instead. */
  read(): Promise<{ entries: HistoryEntry[]; instead?: Part[] }>;
}

export interface Span {
  /** The oldest time that is wanted. */
  from: string;
  /** Only what comes after this, in the order of newest first. */
  after?: Position;
}

const MOST_AT_ONCE = 8;
const MOST_HELD = 200_000;

/**
 * The entries of all parts in batches, newest first and each once. A part is read only when its turn has come, and a
 * batch may be empty. The files of a whole fleet overlap, so past `mostHeld` entries their tails are read again later.
 */
export async function* merged(parts: Part[], span: Span, mostHeld = MOST_HELD): AsyncGenerator<HistoryEntry[]> {
  let { after } = span;
  let waiting: Part[] = [];
  const wait = (more: Part[]): void => {
    const wanted = more.filter(({ first, last }) => last >= span.from && !(after && first > after.at));
    if (wanted.length > 0)
      waiting = [...waiting, ...wanted].sort((a, b) => (a.last < b.last ? -1 : +(a.last > b.last)));
  };
  // Oldest first, so that taking the next entry is a pop.
  let runs: { part: Part; entries: HistoryEntry[] }[] = [];

  wait(parts);
  for (let atOnce = 2; waiting.length > 0; atOnce = Math.min(2 * atOnce, MOST_AT_ONCE)) {
    const read = await Promise.all(waiting.splice(-atOnce).map(async (part) => ({ part, ...(await part.read()) })));
    for (const { part, entries, instead = [] } of read) {
      const wanted = entries.filter((entry) => entry.at >= span.from && (!after || byNewest(entry, after) > 0));
      runs.push({ part, entries: wanted.reverse() });
      wait(instead);
    }

    const unreadUpTo = waiting.at(-1)?.last ?? '';
    const due: HistoryEntry[] = [];
    for (const { entries } of runs)
      while ((entries.at(-1)?.at ?? '') > unreadUpTo) due.push(entries.pop() as HistoryEntry);
    runs = runs.filter(({ entries }) => entries.length > 0);
    const batch = inOrder(due);
    after = batch.at(-1) ?? after;

    if (runs.reduce((sum, { entries }) => sum + entries.length, 0) > mostHeld) {
      const share = Math.ceil(mostHeld / 2 / runs.length);
      wait(
        runs.flatMap(({ part, entries }) => {
          // What is put off is older than what stays, so each reading gets further.
          const oldestKept = entries.at(-share)?.at ?? '';
          const last = entries.splice(0, entries.findLastIndex(({ at }) => at < oldestKept) + 1).at(-1)?.at;
          return last ? { ...part, last } : [];
        }),
      );
    }
    yield batch;
  }
}
