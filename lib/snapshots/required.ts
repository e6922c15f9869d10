import type { Fleet } from '../fleet/fleet';
import { OWN, reachOf, requiredBy, schedulesOf, type SourcedSchedule } from '../fleet/schedules';
import { holderOfPath } from './destroyed';
import { askedAt, newJournal, type ContentsJournal, type SnapshotJournal } from './journal';
import { keptBy, nextSnapshotAt, pushedOut, replacedBy, sourcesServedBy, takenFor } from './retention';

/** A snapshot for whichever of the schedules are due, or undefined if none is. One snapshot serves all of those. */
export function dueSnapshot(
  place: Parameters<typeof newJournal>[0],
  by: string,
  due: SourcedSchedule[],
): SnapshotJournal | undefined {
  if (due.length === 0) return undefined;
  return { ...newJournal(place, by), purpose: 'scheduled', scheduledFor: due.map(({ source }) => source) };
}

/**
 * The snapshots that a change of schedules erases and that would otherwise have stayed: those beyond a smaller number,
 * the one that a snapshot which is now due replaces, and those that more frequent snapshots no longer reach back to.
 */
export function erasedByChange(
  before: SourcedSchedule[],
  after: SourcedSchedule[],
  readJournals: () => ContentsJournal[],
  now: number,
): SnapshotJournal[] {
  const earlier = ({ source }: SourcedSchedule): SourcedSchedule | undefined =>
    before.find((each) => each.source === source);
  const isMoreFrequent = (each: SourcedSchedule): boolean => each.every < (earlier(each)?.every ?? 0);
  const changed = after.filter((each) => isMoreFrequent(each) || each.keep < (earlier(each)?.keep ?? Infinity));
  const journals = changed.length > 0 ? readJournals() : [];
  const [any] = journals;
  if (!any) return [];

  const isDue = (each: SourcedSchedule | undefined): boolean => !!each && nextSnapshotAt(journals, each) <= now;
  const due = changed.filter((each) => isDue(each) && !isDue(earlier(each)));
  const settled = after.map((each) => {
    if (!isMoreFrequent(each)) return each;
    const since = now - reachOf(each) * 1000;
    const within = takenFor(each.source, journals).filter((taken) => Date.parse(askedAt(taken)) > since);
    return { ...each, keep: Math.min(each.keep, within.length + Number(due.includes(each))) };
  });
  const next = dueSnapshot(any, '', due);
  const history = [{ at: new Date(now).toISOString(), by: '', action: 'asked' }];
  const going = next ? replacedBy({ ...next, history }, journals, settled) : pushedOut(journals, settled);
  const goingAnyway = pushedOut(journals, before);
  return going.filter((each) => !goingAnyway.includes(each));
}

export interface Requirement {
  source: string;
  /** In milliseconds. Without it, the snapshot is required until newer ones have replaced it. */
  until?: number;
}

/**
 * The classes and blueprints that require a snapshot to stay. Once their schedule has stopped, as after a deletion, they
 * do so for as long as it would have kept the snapshot. `journals` are those on its path.
 */
export function requirementsOn(
  snapshot: SnapshotJournal,
  journals: ContentsJournal[],
  fleet: Fleet,
  now: number,
): Requirement[] {
  const sources = sourcesServedBy(snapshot).filter((source) => source !== OWN);
  if (sources.length === 0 || snapshot.phase !== 'Succeeded') return [];
  const controlPlane = holderOfPath(snapshot.clusterPath, fleet);
  const running = controlPlane ? schedulesOf(controlPlane, fleet) : [];
  const { namespace } = fleet.claims.of(snapshot.clusterPath)?.holder ?? snapshot.holder;
  return sources.flatMap((source): Requirement[] => {
    const live = running.find((each) => each.source === source);
    if (live) return keptBy(live, journals).some(({ id }) => id === snapshot.id) ? [{ source }] : [];
    const schedule = requiredBy(source, namespace, fleet);
    // A schedule that cannot be read frees nothing.
    if (!schedule) return schedule === null ? [{ source }] : [];
    const until = Date.parse(askedAt(snapshot)) + reachOf(schedule) * 1000;
    return until > now ? [{ source, until }] : [];
  });
}
