import { isHeldBy, type Claim } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import type { ControlPlane } from '../schemas/kplane';
import { expiryAfter } from '../schemas/lifetime';
import { STATE_NAMESPACE } from '../state';
import { isSnapshot, phaseOf, type ContentsJournal, type SnapshotJournal } from './journal';

/* What becomes of the snapshots of a control plane that is deleted under Destroy. */

const DAYS_AFTER_DESTROY = 30;

/** A purge is carried out under a holder in Planedeck's own namespace. */
const isPurge = ({ holder }: Pick<Claim, 'holder'>): boolean => holder?.namespace === STATE_NAMESPACE;

/** The control plane that holds the path's claim, if it exists. */
export function holderOfPath(path: string, fleet: Fleet): ControlPlane | undefined {
  const claim = fleet.claims.of(path);
  return fleet.usersOfPath(path).find(({ metadata }) => isHeldBy(claim, fleet.claims.holderFor(metadata)));
}

/** A Destroy that happened while Planedeck was stopped is not on the record, but its claim still shows the policy. */
export function isDestroyed(path: string, fleet: Fleet): boolean {
  const claim = fleet.claims.of(path);
  if (!claim || claim.destroyed) return claim !== undefined;
  return claim.underDestroy === true && !isPurge(claim) && !holderOfPath(path, fleet);
}

/** Every snapshot that holds something, or is about to, outlives a Destroy. None outlives a purge. */
export function outlivesDestroy(journal: ContentsJournal): journal is SnapshotJournal {
  return isSnapshot(journal) && phaseOf(journal) !== 'Failed' && !isPurge(journal);
}

/** When a snapshot is erased after a Destroy. The days count from `now` until the leader has noted the Destroy. */
export function keptUntil({ destroyedAt }: Pick<SnapshotJournal, 'destroyedAt'>, now = Date.now()): string {
  return expiryAfter(DAYS_AFTER_DESTROY * 86_400, destroyedAt ? Date.parse(destroyedAt) : now);
}
