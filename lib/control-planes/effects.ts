import { keyOf } from '../kube/object';
import type { Effect } from '../plan/api';
import { effectivePolicy } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { expiryOf, isProtected } from '../schemas/lifetime';

/** A control plane with its class, which together decide when it is deleted and what that does to its data. */
export type WithClass = [controlPlane: ControlPlane, itsClass: ControlPlaneClass | undefined];

const destroys = (state: WithClass): boolean => effectivePolicy(...state).policy === 'Destroy';

/** When Planedeck will delete it. Protection holds an expiry off, and an unreadable date never comes. */
function deletionTime([controlPlane]: WithClass): number {
  return (isProtected(controlPlane) ? undefined : expiryOf(controlPlane)) || Infinity;
}

/**
 * What a create, or with `before` a change to a control plane or to its class, does to its life: an expiry that is new,
 * nearer or now erasing, and a turn to Destroy. A change that only puts deletion off has no effect.
 */
export function lifeEffects(before: WithClass | undefined, after: WithClass): Effect[] {
  const [{ metadata }] = after;
  const subject: Omit<Effect, 'type'> = {
    what: 'control plane',
    name: keyOf(metadata),
    ...(before ? { pin: metadata.uid } : { isNew: true }),
  };
  const isTurned = before !== undefined && destroys(after) && !destroys(before);
  const time = deletionTime(after);
  const effects: Effect[] = isTurned ? [{ type: 'erased', ...subject, part: 'data', onDeletion: true }] : [];
  if (time < (before && !isTurned ? deletionTime(before) : Infinity)) {
    // A date that the change sets is counted from now. One that was there already must not have come nearer meanwhile.
    const pin = before && expiryOf(before[0]) === time ? `${metadata.uid} ${time}` : subject.pin;
    const at = new Date(Math.max(time, Date.now())).toISOString();
    effects.push({ type: 'expires', ...subject, pin, at, fate: destroys(after) ? 'erased' : 'kept' });
  }
  return effects;
}
