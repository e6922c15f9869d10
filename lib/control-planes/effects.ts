import { isHeldBy, type Holder } from '../claims/claim';
import { formatDuration } from '../duration';
import type { Fleet } from '../fleet/fleet';
import { lastingHold } from '../guards/guard';
import { keyOf } from '../kube/object';
import type { Effect } from '../plan/api';
import { isMeantFor } from '../schemas/addon';
import { maxIdleOf } from '../schemas/class-limits';
import { policyOf, pathOf } from '../schemas/control-plane';
import { firstIdleExpiry, idleExpiryOf } from '../schemas/idle';
import type { ControlPlane } from '../schemas/kplane';
import { expiresWithinGrace, expiryOf, GRACE_SECONDS, isProtected } from '../schemas/lifetime';
import { ownsItsData } from './deletion';

/**
 * What a create, or with `before` a change to a control plane or to its class, does to its life: an expiry that is new,
 * nearer or now erasing, and a turn to Destroy. A change that only puts deletion off has no effect.
 * `fleetAfter` holds the class as a change to it would leave it.
 */
export function lifeEffects(
  before: ControlPlane | undefined,
  after: ControlPlane,
  fleet: Fleet,
  { fleetAfter = fleet, now = Date.now() } = {},
): Effect[] {
  const options = { fleetAfter, now };
  return [...ownLifeEffects(before, after, fleet, options), ...idleEffects(before, after, fleet, options)];
}

/** The expiry for idleness, if that is new, nearer, now erasing or no longer held, and comes before its own expiry. */
export function idleEffects(
  before: ControlPlane | undefined,
  after: ControlPlane,
  fleet: Fleet,
  { fleetAfter = fleet, now = Date.now() } = {},
): Effect[] {
  const maxIdle = maxIdleOf(fleetAfter.classOf(after));
  if (!maxIdle || lastingHold(after, fleetAfter)?.isOwn) return [];
  const destroys = policyOf(after, fleetAfter) === 'Destroy';
  let time = now + maxIdle * 1000;
  if (before && maxIdle < (maxIdleOf(fleet.classOf(before)) || Infinity)) time = firstIdleExpiry(maxIdle, now);
  else if (before) {
    const wasHeld = lastingHold(before, fleet)?.isOwn;
    const isTurned = destroys && policyOf(before, fleet) !== 'Destroy';
    if (!wasHeld && !isTurned) return [];
    const counted = idleExpiryOf(after, fleet.idleCountOf(before), now)?.at ?? time;
    time = wasHeld ? Math.max(counted, now + GRACE_SECONDS * 1000) : counted;
  }
  const own = expiryOf(after) ?? Infinity;
  if (own > now && own <= time) return [];
  const { metadata } = after;
  return [
    {
      type: 'expires',
      what: 'control plane',
      name: keyOf(metadata),
      pin: before && `${metadata.uid} idle ${maxIdle}`,
      isNew: !before || undefined,
      fate: destroys ? 'erased' : 'kept',
      at: dateOf(time, now),
      note: `That is if nobody uses it. Its class allows ${formatDuration(maxIdle)} without use.`,
    },
  ];
}

function ownLifeEffects(
  before: ControlPlane | undefined,
  after: ControlPlane,
  fleet: Fleet,
  { fleetAfter, now }: { fleetAfter: Fleet; now: number },
): Effect[] {
  const { metadata } = after;
  const subject = {
    what: 'control plane',
    name: keyOf(metadata),
    pin: before && metadata.uid,
    isNew: !before || undefined,
  };
  const destroys = policyOf(after, fleetAfter) === 'Destroy';
  const isTurned = before && destroys && policyOf(before, fleet) !== 'Destroy';
  const effects: Effect[] = isTurned ? [{ type: 'erased', ...subject, part: 'data', onDeletion: true }] : [];
  // Nothing is deleted on an unreadable date.
  const time = expiryOf(after);
  if (!time) return effects;
  const hold = lastingHold(after, fleetAfter);
  if (hold?.isOwn) return effects;

  // A hold that comes from a neighbour can end with no plan of this control plane's, so it counts only as it ends.
  const earlierHold = before && lastingHold(before, fleet);
  const wasHeld = earlierHold && (earlierHold.isOwn || !hold);
  const earlier = (before && expiryOf(before)) || Infinity;
  if (!isTurned && !wasHeld && time >= earlier) return effects;

  const expiry: Effect = { type: 'expires', ...subject, fate: destroys ? 'erased' : 'kept' };
  if (wasHeld && earlier <= now && (time === earlier || isProtected(before))) {
    const note = 'The old expiry has passed, so Planedeck waits one more day. Extend it within that day to keep it.';
    return [...effects, { ...expiry, at: dateOf(time === earlier ? now + GRACE_SECONDS * 1000 : time, now), note }];
  }
  if (before && fleet.freezeOf(before) && time === earlier && expiresWithinGrace(after, now)) {
    const note =
      'Nobody was warned during the freeze, so Planedeck waits a whole day. Extend it within that day to keep it.';
    return [...effects, { ...expiry, at: dateOf(now + GRACE_SECONDS * 1000, now), note }];
  }
  if (time <= now) expiry.note = 'That date has passed, so this happens at once.';
  // A date that the change sets is counted from now. One that was there already must not have come nearer meanwhile.
  return [
    ...effects,
    { ...expiry, at: dateOf(time, now), ...(time === earlier && { pin: `${metadata.uid} ${time}` }) },
  ];
}

/** What a change to a control plane's labels or class, or with `fleetAfter` to the class itself, does to its add-ons. */
export function addonEffects(before: ControlPlane, after: ControlPlane, fleet: Fleet, fleetAfter = fleet): Effect[] {
  const note =
    "The add-on's roles, Deployments and webhooks are deleted, and its other objects are no longer repaired.";
  return [...fleet.addons.values()].flatMap((addon) => {
    const isLost =
      isMeantFor(addon, before.metadata, fleet.classOf(before)?.spec.addons) &&
      !isMeantFor(addon, after.metadata, fleetAfter.classOf(after)?.spec.addons);
    const part = `data of the add-on ${addon.metadata.name}`;
    return isLost ? { type: 'kept', what: 'control plane', part, name: keyOf(after.metadata), note } : [];
  });
}

const dateOf = (time: number, now: number): string => new Date(Math.max(time, now)).toISOString();

/** What deleting a control plane does to the data at its cluster path. */
export function deletionEffects(controlPlane: ControlPlane, fleet: Fleet): Effect[] {
  const { metadata } = controlPlane;
  const path = pathOf(controlPlane);
  const data = { what: 'control plane', part: 'data', name: keyOf(metadata), pin: `${metadata.uid} ${path}` };
  if (policyOf(controlPlane, fleet) === 'Destroy')
    return [{ type: 'erased', ...data, note: 'This cannot be undone, and the cluster path is never reused.' }];
  if (ownsItsData(controlPlane, fleet))
    return [{ type: 'kept', ...data, note: 'Recently deleted can bring it back until someone purges it.' }];
  const note =
    'That data is not its own, and stays where it is. Nothing can be brought back, and a new control plane of this name starts empty.';
  const who = { kind: 'Tenant', name: metadata.namespace ?? '' };
  return [{ type: 'access-lost', what: 'cluster path', part: 'data', name: path, pin: metadata.uid, who, note }];
}

/** Whose retained data a new control plane would take up, if there is any at its path. */
export function earlierHolderOf(object: ControlPlane, fleet: Fleet): Holder | undefined {
  const claim = fleet.claims.of(pathOf(object));
  return claim?.seen ? claim.holder : undefined;
}

/** What a create does to data. An empty control plane has none to lose, but one that takes up retained data has. */
export function createEffects(object: ControlPlane, fleet: Fleet): Effect[] {
  const life = lifeEffects(undefined, object, fleet);
  if (!earlierHolderOf(object, fleet)) return life;

  const path = pathOf(object);
  const claim = fleet.claims.of(path);
  const data = { what: 'cluster path', part: 'data', name: path, pin: claim?.claimedAt };
  const note = `It was retained, and ${keyOf(object.metadata)} starts with it.`;
  const effects: Effect[] = life.map((effect) => ({ ...effect, isNew: undefined, pin: path }));
  if (!isHeldBy(claim, fleet.claims.holderFor(object.metadata))) effects.push({ type: 'taken-over', ...data, note });
  if (policyOf(object, fleet) === 'Destroy') effects.push({ type: 'erased', ...data, onDeletion: true, note });
  return effects;
}
