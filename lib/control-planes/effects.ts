import { isHeldBy, type Holder } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { others } from '../guards/problem';
import { gitOpsToolOf } from '../kube/gitops';
import { keyOf } from '../kube/object';
import type { Effect } from '../plan/api';
import { effectivePolicy, pathOf } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { expiryOf, GRACE_SECONDS, isProtected, limitsOf } from '../schemas/lifetime';

/** A control plane with its class, which together decide when it is deleted and what that does to its data. */
export type WithClass = [controlPlane: ControlPlane, itsClass: ControlPlaneClass | undefined];

export const withClass = (controlPlane: ControlPlane, fleet: Fleet): WithClass => [
  controlPlane,
  fleet.classOf(controlPlane),
];

const destroys = (state: WithClass): boolean => effectivePolicy(...state).policy === 'Destroy';

/** When Planedeck will delete it. It never does while something holds it, nor on an unreadable date. */
function deletionTime(state: WithClass): number {
  const [controlPlane, itsClass] = state;
  const isHeld =
    isProtected(controlPlane) || gitOpsToolOf(controlPlane) || (destroys(state) && !limitsOf(itsClass).allowDestroy);
  return (isHeld ? undefined : expiryOf(controlPlane)) || Infinity;
}

/**
 * What a create, or with `before` a change to a control plane or to its class, does to its life: an expiry that is new,
 * nearer or now erasing, and a turn to Destroy. A change that only puts deletion off has no effect.
 */
export function lifeEffects(before: WithClass | undefined, after: WithClass, now = Date.now()): Effect[] {
  const [{ metadata }] = after;
  const subject = {
    what: 'control plane',
    name: keyOf(metadata),
    pin: before && metadata.uid,
    isNew: !before || undefined,
  };
  const isTurned = before !== undefined && destroys(after) && !destroys(before);
  const effects: Effect[] = isTurned ? [{ type: 'erased', ...subject, part: 'data', onDeletion: true }] : [];
  const time = deletionTime(after);
  if (time >= (before && !isTurned ? deletionTime(before) : Infinity)) return effects;

  const earlier = (before && expiryOf(before[0])) ?? NaN;
  const expiry: Effect = { type: 'expires', ...subject, fate: destroys(after) ? 'erased' : 'kept' };
  const isReleased = before && earlier <= now && deletionTime(before) === Infinity;
  if (isReleased && (time === earlier || isProtected(before[0]))) {
    const note = 'The old expiry has passed, so Planedeck waits one more day. Extend it within that day to keep it.';
    return [...effects, { ...expiry, at: dateOf(time === earlier ? now + GRACE_SECONDS * 1000 : time, now), note }];
  }
  if (time <= now) expiry.note = 'That date has passed, so this happens at once.';
  // A date that the change sets is counted from now. One that was there already must not have come nearer meanwhile.
  return [
    ...effects,
    { ...expiry, at: dateOf(time, now), ...(time === earlier && { pin: `${metadata.uid} ${time}` }) },
  ];
}

const dateOf = (time: number, now: number): string => new Date(Math.max(time, now)).toISOString();

/** What deleting a control plane does to the data at its cluster path. */
export function deletionEffects(controlPlane: ControlPlane, fleet: Fleet): Effect[] {
  const { metadata } = controlPlane;
  const path = pathOf(controlPlane);
  const data = { what: 'control plane', part: 'data', name: keyOf(metadata), pin: `${metadata.uid} ${path}` };
  if (destroys(withClass(controlPlane, fleet)))
    return [{ type: 'erased', ...data, note: 'This cannot be undone, and the cluster path is never given again.' }];
  if (ownsItsData(controlPlane, fleet))
    return [{ type: 'kept', ...data, note: 'Recently deleted can bring it back until someone purges it.' }];
  const note =
    'That data is not its own, and stays where it is. Nothing can be brought back, and a new control plane of this name starts empty.';
  const who = { kind: 'Tenant', name: metadata.namespace ?? '' };
  return [{ type: 'access-lost', what: 'cluster path', part: 'data', name: path, pin: metadata.uid, who, note }];
}

/** It holds the claim on its path, or else is the only control plane on a path that has yet to be claimed. */
export function ownsItsData(controlPlane: ControlPlane, fleet: Fleet): boolean {
  const path = pathOf(controlPlane);
  const claim = fleet.claims.of(path);
  if (claim) return isHeldBy(claim, fleet.claims.holderFor(controlPlane.metadata));
  return others(fleet.usersOfPath(path), controlPlane).length === 0;
}

/** Whose retained data a new control plane would take up, if there is any at its path. */
export function earlierHolderOf(object: ControlPlane, fleet: Fleet): Holder | undefined {
  const claim = fleet.claims.of(pathOf(object));
  return claim?.seen ? claim.holder : undefined;
}

/** What a create does to data. An empty control plane has none to lose, but one that takes up retained data has. */
export function createEffects(object: ControlPlane, fleet: Fleet): Effect[] {
  const itsClass = fleet.classOf(object);
  const life = lifeEffects(undefined, [object, itsClass]);
  if (!earlierHolderOf(object, fleet)) return life;

  const path = pathOf(object);
  const claim = fleet.claims.of(path);
  const data = { what: 'cluster path', part: 'data', name: path, pin: claim?.claimedAt };
  const note = `It was retained, and ${keyOf(object.metadata)} starts with it.`;
  const effects: Effect[] = life.map((effect) => ({ ...effect, isNew: undefined, pin: path }));
  if (!isHeldBy(claim, fleet.claims.holderFor(object.metadata))) effects.push({ type: 'taken-over', ...data, note });
  if (destroys([object, itsClass])) effects.push({ type: 'erased', ...data, onDeletion: true, note });
  return effects;
}
