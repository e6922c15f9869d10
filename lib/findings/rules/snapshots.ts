import { formatDuration } from '../../duration';
import type { Fleet } from '../../fleet/fleet';
import { readSource, requiredBy, schedulesOf, sourcesOf } from '../../fleet/schedules';
import { SCHEDULE_RULE } from '../../guards/lifetime';
import type { ControlPlane } from '../../schemas/kplane';
import { scheduleOf } from '../../schemas/lifetime';
import type { Observation } from '../finding';

/** A snapshot may wait for its turn for this long, or for a tenth of the time between two if that is longer. */
const LEAST_GRACE_SECONDS = 15 * 60;

const HELD_UP = {
  off: {
    message: 'It has a schedule, but snapshots are off.',
    remedy: "A platform admin can turn them on with --snapshot-store, or with the chart's snapshots.bucket.",
  },
  keyless: {
    message: 'It has a schedule, but no snapshot is taken until there is a copy of the key outside the cluster.',
    remedy: 'A platform admin can download the key on the Status page, or give one with --snapshot-key.',
  },
};

/** Viewers read findings too, so these quote nothing from inside the control plane. */
const TROUBLES = {
  failed: { message: 'The latest scheduled snapshot failed.' },
  partial: { message: 'The latest scheduled snapshot is partial, so it cannot restore everything.' },
  cancelled: { message: 'The latest scheduled snapshot was cancelled.' },
  'no-room': {
    message: "The latest scheduled snapshot did not fit within the organisation's limit.",
    remedy: 'Delete snapshots, or ask a platform admin to raise the limit. Planedeck tries again within 15 minutes.',
  },
};

export function snapshotObservations(controlPlane: ControlPlane, fleet: Fleet): Observation[] {
  return [...unreadableObservations(controlPlane, fleet), ...lapseObservations(controlPlane, fleet)];
}

function unreadableObservations(controlPlane: ControlPlane, fleet: Fleet): Observation[] {
  const code = 'AnnotationUnreadable';
  if (scheduleOf(controlPlane) === null)
    return [{ code, message: `Its own schedule takes no snapshots. ${SCHEDULE_RULE}` }];
  return sourcesOf(controlPlane, fleet)
    .filter((source) => requiredBy(source, controlPlane.metadata.namespace ?? '', fleet) === null)
    .map(readSource)
    .map(({ kind, name }) => ({
      code,
      message: `The schedule of the ${kind} "${name}" cannot be read, so it takes no snapshots.`,
      remedy: `Ask whoever may edit that ${kind} to set its schedule again.`,
    }));
}

/** At most one, so that the two codes add up to the number of control planes that are behind. */
function lapseObservations(controlPlane: ControlPlane, fleet: Fleet): Observation[] {
  const { creationTimestamp = '', deletionTimestamp } = controlPlane.metadata;
  const state = fleet.snapshotStoreState();
  const every = Math.min(...schedulesOf(controlPlane, fleet).map((schedule) => schedule.every));
  if (state === 'unknown' || every === Infinity || deletionTimestamp) return [];
  const { lastCompleteAt, trouble } = fleet.snapshotStandingOf(controlPlane) ?? {};
  const fault = state === 'on' ? trouble && TROUBLES[trouble] : HELD_UP[state];
  if (fault) return [{ code: 'SnapshotsFailing', ...fault }];

  const last = lastCompleteAt ? `the last complete one is from ${lastCompleteAt}` : 'it has no complete one';
  const message = `It should have a snapshot every ${formatDuration(every)}, but ${last}.`;
  const dueAt = Math.max(Date.parse(creationTimestamp) || 0, Date.parse(lastCompleteAt ?? '') + every * 1000 || 0);
  return [{ code: 'SnapshotOverdue', message, from: dueAt + Math.max(LEAST_GRACE_SECONDS, every / 10) * 1000 }];
}
