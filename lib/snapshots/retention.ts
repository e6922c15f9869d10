import { compareText } from '../kube/object';
import type { Schedule } from '../schemas/lifetime';
import { keptUntil, outlivesDestroy } from './destroyed';
import { askedAt, isComplete, isRestore, isSnapshot, phaseOf, type ContentsJournal } from './journal';

const MINUTE = 60_000;

/** On one control plane. Those taken by hand are never removed to make room: one more is refused. */
export const MOST_MANUAL_SNAPSHOTS = 20;
export const UNDO_SNAPSHOTS_KEPT = 5;

/** How many of each sort stay on one control plane, and for how long. */
const KEPT: Record<string, { count: number; ms?: number }> = {
  manual: { count: Infinity },
  undo: { count: UNDO_SNAPSHOTS_KEPT },
  last: { count: 3 },
  'snapshot for a clone': { count: 10, ms: 60 * MINUTE },
  'failed snapshot': { count: 3 },
  preview: { count: 10, ms: 15 * MINUTE },
  restore: { count: 20 },
};
/** Time for whoever asked to read the outcome, or to make their clone. */
const GRACE_MS = MINUTE;

function sortOf(journal: ContentsJournal): string {
  if (!isSnapshot(journal)) return isRestore(journal) && journal.kind === 'preview' ? 'preview' : 'restore';
  if (journal.phase !== 'Succeeded') return 'failed snapshot';
  return journal.purpose === 'clone' ? 'snapshot for a clone' : journal.purpose;
}

const newestFirst = (journals: ContentsJournal[]): ContentsJournal[] =>
  journals.toSorted((a, b) => compareText(askedAt(b), askedAt(a)));

/** Which of one path's ended jobs are to go. Without `keep`, as when there is no schedule, no scheduled snapshot does. */
export function outdatedJobs(
  journals: ContentsJournal[],
  { isDestroyed, keep = Infinity, now }: { isDestroyed: boolean; keep?: number; now: number },
): ContentsJournal[] {
  const ended = newestFirst(journals.filter((each) => phaseOf(each) !== 'Running'));
  if (isDestroyed) return ended.filter((each) => !outlivesDestroy(each) || Date.parse(keptUntil(each, now)) < now);

  // A run of partial snapshots must not push out the last whole one.
  const latestWhole = ended.find((each) => sortOf(each) === 'scheduled' && isComplete(each));
  const places = new Map<string, number>();
  return ended.filter((journal) => {
    const sort = sortOf(journal);
    const place = places.set(sort, (places.get(sort) ?? 0) + 1).get(sort) ?? 0;
    if (sort === 'scheduled') return place > keep && journal !== latestWhole;
    const { count, ms = Infinity } = KEPT[sort] ?? { count: Infinity };
    const age = now - Date.parse(journal.finishedAt ?? askedAt(journal));
    return age > GRACE_MS && (place > count || age > ms);
  });
}

/** The snapshot that goes once a restore has taken one more to undo with, if the path has as many as it keeps. */
export function pushedOutByUndo(journals: ContentsJournal[]): ContentsJournal[] {
  return newestFirst(journals.filter((each) => sortOf(each) === 'undo')).slice(
    UNDO_SNAPSHOTS_KEPT - 1,
    UNDO_SNAPSHOTS_KEPT,
  );
}

/** After a failure, a daily schedule should not wait a whole day. */
const RETRY_MS = 15 * MINUTE;

/** In milliseconds. The first is due at once. */
export function nextSnapshotAt(journals: ContentsJournal[], { every }: Schedule): number {
  const dues = journals
    .filter((each) => isSnapshot(each) && each.purpose === 'scheduled')
    .map((each) => {
      const phase = phaseOf(each);
      return phase === 'Running'
        ? Infinity
        : Date.parse(askedAt(each)) + Math.min(every * 1000, phase === 'Failed' ? RETRY_MS : Infinity);
    });
  return Math.max(0, ...dues);
}
