import type { Fleet } from '../fleet/fleet';
import { compareText, isSameRef, type Ref } from '../kube/object';
import { clusterPath, customPath } from '../names/cluster-path';
import type { GeneratedName } from '../names/parts';
import { isHeldBy, type Claims } from './claim';

/** How far to look when telling whether a path came from Planedeck's rule. */
const ATTEMPTS_RECOGNISED = 8;

/** The path for a new control plane: where its own retained data is, else the first free one by the rule. */
export function choosePath(ref: Ref, claims: Claims, fleet: Fleet): GeneratedName {
  const holder = claims.holderFor(ref);
  const [retained] = claims
    .heldBy(holder)
    .filter(({ seen }) => seen)
    .sort((a, b) => compareText(b.claimedAt, a.claimedAt));
  if (retained) return describePath(ref, retained.path);

  for (let attempt = 1; ; attempt++) {
    const path = clusterPath(ref, attempt);
    const claim = claims.of(path.value);
    const unused = fleet.usersOfPath(path.value).every(({ metadata }) => isSameRef(metadata, ref));
    if (unused && (!claim || isHeldBy(claim, holder))) return path;
  }
}

/** A path in its parts if the rule gives it to this control plane, else in one piece. */
export function describePath(ref: Ref, path: string): GeneratedName {
  for (let attempt = 1; attempt <= ATTEMPTS_RECOGNISED; attempt++) {
    const candidate = clusterPath(ref, attempt);
    if (candidate.value === path) return candidate;
  }
  return customPath(path);
}
