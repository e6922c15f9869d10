import { maxIdleOf } from '../classes/limits';
import { editThatExtends, type Extension } from '../control-planes/extension';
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
        ? 'Its labels already match.'
        : undefined;
    case 'extend': {
      if (Number.isNaN(expiryOf(controlPlane))) return undefined;
      const expiry = nextExpiryOf(controlPlane, fleet, now)?.at;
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

export function extensionFor(controlPlane: ControlPlane, fleet: FleetView, seconds: number): Extension {
  return editThatExtends(expiryOf(controlPlane), Boolean(maxIdleOf(fleet.classOf(controlPlane))), seconds, Date.now());
}

/** The control plane as the action would leave it, for the guards. Undefined for a delete. */
export function afterAction(
  action: BulkAction,
  controlPlane: ControlPlane,
  fleet: FleetView,
): ControlPlane | undefined {
  const annotated = (annotations: object): ControlPlane => mergePatched(controlPlane, { metadata: { annotations } });
  switch (action.type) {
    case 'label':
      return mergePatched(controlPlane, { metadata: { labels: action.labels } });
    case 'extend': {
      const { expiresIn, keepFor } = extensionFor(controlPlane, fleet, action.expiresIn);
      return annotated({
        ...(expiresIn && { [EXPIRY_ANNOTATION]: expiryAfter(expiresIn) }),
        ...(keepFor && { [KEEP_ANNOTATION]: expiryAfter(keepFor) }),
      });
    }
    case 'schedule':
      return annotated(scheduleAnnotations(action.snapshotSchedule));
    case 'protect':
    case 'unprotect':
      return annotated(protectionAnnotations(controlPlane, action.type === 'protect'));
    case 'delete':
      return undefined;
  }
}
