import { isHeldBy, type Claim, type Claims } from '../claims/claim';
import { compareText, isSameRef, type Ref } from '../kube/object';
import type { GeneratedName } from '../names/api';
import { clusterPath, customPath } from '../names/cluster-path';
import { part, textOf } from '../names/parts';
import type { Fleet } from './fleet';

/** The path for a new control plane: where its own retained data is, else the first free one by the rule. */
export function choosePath(ref: Ref, fleet: Fleet, claims = fleet.claims): GeneratedName {
  const holder = claims.holderFor(ref);
  // While the control plane exists nothing has been destroyed, and a preview of its name shows the path that it has.
  const exists = fleet.controlPlanes.get(ref) !== undefined;
  const isOwn = (claim: Claim): boolean => isHeldBy(claim, holder) && (exists || !claim.underDestroy);
  const [retained] = claims
    .heldBy(holder)
    .filter((claim) => claim.seen && isOwn(claim))
    .sort((a, b) => compareText(b.claimedAt, a.claimedAt));
  return retained ? describePath(ref, retained.path) : firstPath(ref, fleet, claims, isOwn);
}

/** The first path by the rule that holds no data, not even this name's own. A clone gets it. */
export function emptyPath(ref: Ref, fleet: Fleet, claims = fleet.claims): GeneratedName {
  return firstPath(ref, fleet, claims, (claim) => !claim.seen && isHeldBy(claim, claims.holderFor(ref)));
}

function firstPath(ref: Ref, fleet: Fleet, claims: Claims, mayTake: (claim: Claim) => boolean): GeneratedName {
  for (let attempt = attemptsDestroyed(ref, claims) + 1; ; attempt++) {
    const path = clusterPath(ref, attempt);
    const claim = claims.of(path.value);
    const unused = fleet.usersOfPath(path.value).every(({ metadata }) => isSameRef(metadata, ref));
    if (unused && (!claim || mayTake(claim))) return path;
  }
}

/** A pipeline destroys one name thousands of times, so the end of that run is found by doubling and halving. */
function attemptsDestroyed(ref: Ref, claims: Claims): number {
  const isDestroyed = (attempt: number): boolean => claims.of(clusterPath(ref, attempt).value)?.destroyed === true;
  let [last, step] = [0, 1];
  for (; isDestroyed(last + step); step *= 2) last += step;
  for (step >>= 1; step > 0; step >>= 1) if (isDestroyed(last + step)) last += step;
  return last;
}

/** Whether the rule gave this path to the same name before the one that it gives now. */
export function isEarlierPath(ref: Ref, path: string, claims: Claims): boolean {
  return Array.from({ length: attemptsDestroyed(ref, claims) + 1 }).some(
    (_, index) => clusterPath(ref, index + 1).value === path,
  );
}

/** A path in its parts if it has the form that the rule gives this control plane, else in one piece. */
export function describePath(ref: Ref, path: string): GeneratedName {
  const first = clusterPath(ref);
  const stem = first.parts.slice(0, -1);
  const [, start, hash = ''] = /^(.*)([0-9a-f]{8})$/.exec(path) ?? [];
  return start === textOf(stem) ? { ...first, value: path, parts: [...stem, part('hash', hash)] } : customPath(path);
}
