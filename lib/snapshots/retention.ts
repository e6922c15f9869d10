import { OWN, type SourcedSchedule } from '../fleet/schedules';
import { compareText } from '../kube/object';
import { keptUntil, outlivesDestroy } from './destroyed';
import {
  askedAt,
  isComplete,
  isRestore,
  isSnapshot,
  phaseOf,
  type ContentsJournal,
  type SnapshotJournal,
} from './journal';
import { isUpload, uploadKeptUntil } from './uploads';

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

/** The sources of the schedules that a job is a snapshot for. */
export function sourcesServedBy(journal: ContentsJournal): string[] {
  return isSnapshot(journal) && journal.purpose === 'scheduled' ? (journal.scheduledFor ?? [OWN]) : [];
}

/** The snapshots that one schedule has taken, the newest first. */
export function takenFor(source: string, journals: ContentsJournal[]): ContentsJournal[] {
  return newestFirst(journals.filter((each) => each.phase === 'Succeeded' && sourcesServedBy(each).includes(source)));
}

/** Those of them that it keeps. A run of partial snapshots must not push out the last whole one. */
export function keptBy({ source, keep }: SourcedSchedule, journals: ContentsJournal[]): ContentsJournal[] {
  const taken = takenFor(source, journals);
  const latestWhole = taken.find(isComplete);
  return taken.filter((each, place) => place < keep || each === latestWhole);
}

/** The scheduled snapshots that every schedule which took them has let go of. One that has ended lets go of none. */
export function pushedOut(journals: ContentsJournal[], schedules: SourcedSchedule[]): SnapshotJournal[] {
  const kept = new Map(schedules.map((schedule) => [schedule.source, keptBy(schedule, journals)]));
  return newestFirst(journals)
    .filter(isSnapshot)
    .filter((each) => sortOf(each) === 'scheduled')
    .filter((each) => sourcesServedBy(each).every((source) => kept.get(source)?.includes(each) === false));
}

/** The snapshots that go once this scheduled one is complete. */
export function replacedBy(
  snapshot: SnapshotJournal,
  journals: ContentsJournal[],
  schedules: SourcedSchedule[],
): SnapshotJournal[] {
  const finished = { ...snapshot, phase: 'Succeeded', skippedCount: 0 };
  return pushedOut([finished, ...journals.filter(({ id }) => id !== snapshot.id)], schedules);
}

/** Which of one path's ended jobs are to go. */
export function outdatedJobs(
  journals: ContentsJournal[],
  { isDestroyed, schedules = [], now }: { isDestroyed: boolean; schedules?: SourcedSchedule[]; now: number },
): ContentsJournal[] {
  const ended = newestFirst(journals.filter((each) => phaseOf(each) !== 'Running'));
  if (isDestroyed) return ended.filter((each) => !outlivesDestroy(each) || Date.parse(keptUntil(each, now)) < now);

  const unwanted: ContentsJournal[] = pushedOut(ended, schedules);
  const places = new Map<string, number>();
  return ended.filter((journal) => {
    if (isUpload(journal)) return Date.parse(uploadKeptUntil(journal)) < now;
    const sort = sortOf(journal);
    const place = places.set(sort, (places.get(sort) ?? 0) + 1).get(sort) ?? 0;
    if (sort === 'scheduled') return unwanted.includes(journal);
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
export function nextSnapshotAt(journals: ContentsJournal[], { every, source }: SourcedSchedule): number {
  const dues = journals
    .filter((each) => sourcesServedBy(each).includes(source))
    .map((each) => {
      const phase = phaseOf(each);
      return phase === 'Running'
        ? Infinity
        : Date.parse(askedAt(each)) + Math.min(every * 1000, phase === 'Failed' ? RETRY_MS : Infinity);
    });
  return Math.max(0, ...dues);
}
