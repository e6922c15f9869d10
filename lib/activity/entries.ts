import { digest } from '../digest';
import { count } from '../numbers';
import type { ActivityEntry } from './record';

/** Where an entry stands in the history. The id orders entries of one millisecond, and is the same in every copy. */
export interface Position {
  at: string;
  id: string;
}

export type HistoryEntry = ActivityEntry & Position;

/** One gap stands for no more than this, so a reader who looks this far before a date finds each gap that reaches it. */
export const LONGEST_GAP_MS = 3_600_000;

export const isoTime = (ms: number): string => new Date(ms).toISOString();

export function byNewest(a: Position, b: Position): number {
  if (a.at !== b.at) return a.at < b.at ? 1 : -1;
  return a.id === b.id ? 0 : a.id < b.id ? 1 : -1;
}

/** Newest first, and each entry once. A gap grows while it lasts, so of its copies the largest counts. */
export function inOrder(entries: HistoryEntry[]): HistoryEntry[] {
  return entries
    .toSorted((a, b) => byNewest(a, b) || (b.gap?.entries ?? 0) - (a.gap?.entries ?? 0))
    .filter((entry, index, all) => index === 0 || byNewest(entry, all[index - 1] as Position) !== 0);
}

/**
 * Gives ids to the entries of a capped record, which has none. They follow from the contents, so that copying the
 * record twice doubles nothing, and from the order among those of one millisecond, so that twins stay two.
 */
export function withIds(newestFirst: ActivityEntry[]): HistoryEntry[] {
  const earlier = new Map<string, number>();
  return inOrder(
    newestFirst.toReversed().map((entry) => {
      const rank = earlier.get(entry.at) ?? 0;
      earlier.set(entry.at, rank + 1);
      return { ...entry, id: rank.toString(16).padStart(2, '0') + digest(JSON.stringify(entry)).slice(0, 10) };
    }),
  );
}

type Gap = NonNullable<ActivityEntry['gap']>;

/** An entry that stands where others are missing. */
export function gapEntry(place: Position & { namespace?: string }, gap: Gap, cause: string): HistoryEntry {
  const { at, id, namespace } = place;
  const missing =
    gap.entries === undefined ? 'entries' : gap.entries === 1 ? '1 entry' : `${count(gap.entries)} entries`;
  const action = `lacks ${missing} from ${gap.from} to ${gap.to}, because ${cause}`;
  return { at, id, namespace, user: 'system:planedeck', action, request: '', gap };
}

/** Counts an entry that cannot be kept in the last gap, or in a new one if that is too far away. */
export function withLost(last: HistoryEntry | undefined, lost: HistoryEntry, cause: string): HistoryEntry {
  const sinceMs = Date.parse(lost.at) - Date.parse(last?.at ?? '');
  if (!last?.gap || !(sinceMs >= 0 && sinceMs < LONGEST_GAP_MS))
    return gapEntry(lost, { from: lost.at, to: lost.at, entries: 1 }, cause);
  const { from, to, entries = 0 } = last.gap;
  return gapEntry(last, { from, to: lost.at > to ? lost.at : to, entries: entries + 1 }, cause);
}
