import type { SnapshotStanding } from '../fleet/status';
import { askedAt, isComplete, isSnapshot, phaseOf, type ContentsJournal } from './journal';
import { NO_ROOM } from './limit';

/** What the fleet shows of the jobs on one path, which come newest first. */
export function standingOf(journals: ContentsJournal[]): SnapshotStanding {
  const ended = journals.filter(isSnapshot).filter((each) => phaseOf(each) !== 'Running');
  const complete = ended.find(isComplete);
  const latest = ended.find((each) => each === complete || each.purpose === 'scheduled');
  return {
    lastCompleteAt: complete && askedAt(complete),
    trouble: latest && latest !== complete ? troubleOf(latest) : undefined,
  };
}

function troubleOf({ phase, cancelled, error }: ContentsJournal): SnapshotStanding['trouble'] {
  if (phase === 'Succeeded') return 'partial';
  return cancelled ? 'cancelled' : error?.startsWith(NO_ROOM) ? 'no-room' : 'failed';
}
