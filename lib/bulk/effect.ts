import { nextExpiryOf } from '../fleet/expiry';
import type { FleetView } from '../fleet/view';
import { mergePatched } from '../kube/merge-patch';
import type { ControlPlane } from '../schemas/kplane';
import {
  EXPIRY_ANNOTATION,
  expiryAfter,
  expiryOf,
  isProtected,
  KEEP_ANNOTATION,
  protectionAnnotations,
  scheduleAnnotations,
  scheduleOf,
} from '../schemas/lifetime';
import type { BulkAction } from './api';

/** Why the action has nothing to do for this control plane, if it has not. */
export function idleReason(
  action: BulkAction,
  controlPlane: ControlPlane,
  fleet: FleetView,
  now: number,
): string | undefined {
  const { labels, deletionTimestamp } = controlPlane.metadata;
  if (deletionTimestamp) return 'It is already being deleted.';
  switch (action.type) {
    case 'label':
      return Object.entries(action.labels).every(([key, value]) => (labels?.[key] ?? null) === value)
        ? 'Its labels are so already.'
        : undefined;
    case 'extend': {
      const expiry = expiryOf(controlPlane) ?? nextExpiryOf(controlPlane, fleet, now)?.at;
      if (expiry === undefined) return 'It does not expire.';
      return expiry >= now + action.expiresIn * 1000 ? 'It already expires later than that.' : undefined;
    }
    case 'schedule': {
      const [own, wanted] = [scheduleOf(controlPlane), action.snapshotSchedule];
      if (!wanted) return own === undefined ? 'It has no schedule of its own.' : undefined;
      return own?.every === wanted.every && own.keep === wanted.keep ? 'It has that schedule already.' : undefined;
    }
    case 'protect':
      return isProtected(controlPlane) ? 'It is protected already.' : undefined;
    case 'unprotect':
      return isProtected(controlPlane) ? undefined : 'It is not protected.';
    case 'delete':
      return undefined;
  }
}

/** The control plane as the action would leave it, for the guards. Undefined for a delete. */
export function afterAction(action: BulkAction, controlPlane: ControlPlane): ControlPlane | undefined {
  if (action.type === 'delete') return undefined;
  if (action.type === 'schedule')
    return mergePatched(controlPlane, { metadata: { annotations: scheduleAnnotations(action.snapshotSchedule) } });
  const metadata =
    action.type === 'label'
      ? { labels: action.labels }
      : action.type === 'extend'
        ? {
            annotations: {
              [expiryOf(controlPlane) === undefined ? KEEP_ANNOTATION : EXPIRY_ANNOTATION]: expiryAfter(
                action.expiresIn,
              ),
            },
          }
        : { annotations: protectionAnnotations(controlPlane, action.type === 'protect') };
  return mergePatched(controlPlane, { metadata });
}
