import { holderKey, isFromEarlierNamespace, type Claim } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { isSameRef, type Ref } from '../kube/object';
import { hash8 } from '../names/parts';
import type { Effect } from '../plan/api';
import { snapshotErasures } from '../snapshots/effects';
import type { SnapshotJournal } from '../snapshots/journal';
import { STATE_NAMESPACE } from '../state';
import type { RetainedPath } from './api';

/** The control plane through which a path is purged. It is in Planedeck's namespace, where no tenant can use it. */
export function purgerOf(clusterPath: string): Required<Ref> {
  return { namespace: STATE_NAMESPACE, name: `purge-${hash8(clusterPath)}` };
}

/** The claim on a path that may hold data and that no control plane uses, other than one that is purging it. */
export function retainedClaim(clusterPath: string, fleet: Fleet): Claim | undefined {
  const claim = fleet.claims.of(clusterPath);
  if (!claim?.seen || claim.destroyed) return undefined;
  const isUnused = fleet.usersOfPath(clusterPath).every(({ metadata }) => isSameRef(metadata, purgerOf(clusterPath)));
  return isUnused ? claim : undefined;
}

export function describeRetained(clusterPath: string, fleet: Fleet): RetainedPath | undefined {
  const claim = retainedClaim(clusterPath, fleet);
  if (!claim) return undefined;
  const { namespace = '', name = '' } = claim.holder ?? {};
  const { claimedAt, underDestroy = false } = claim;
  const awaitsRelink =
    fleet.namespaces.get({ name: namespace }) !== undefined &&
    isFromEarlierNamespace(claim, fleet.claims.holderFor({ namespace, name }));
  // A retained path has no user but the control plane that is purging it.
  const purging = fleet.usersOfPath(clusterPath).length > 0;
  return { clusterPath, namespace, name, claimedAt, underDestroy, purging, awaitsRelink };
}

/** What a purge erases. The claim's date tells this data from what a later control plane may leave at the same path. */
export function purgeEffects({ path, holder, claimedAt }: Claim, snapshots: SnapshotJournal[]): Effect[] {
  const pin = `${holder && holderKey(holder)} ${claimedAt}`;
  const note = 'This cannot be undone, and a purged path is never reused.';
  return [
    { type: 'erased', what: 'cluster path', part: 'data', name: path, pin, note },
    ...snapshotErasures(snapshots, []),
  ];
}
