import { isHeldBy, type Claim } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { count } from '../numbers';
import type { ControlPlane } from '../schemas/kplane';
import { expiryAfter } from '../schemas/lifetime';
import { STATE_NAMESPACE } from '../state';
import { isSnapshot, phaseOf, type ContentsJournal, type SnapshotJournal } from './journal';

/* What becomes of the snapshots of a control plane that is deleted under Destroy. */

export const DAYS_AFTER_DESTROY = 30;

/** What one tenant's destroyed control planes may leave before its other control planes are held back. */
export const MOST_KEPT = { snapshots: 500, gibibytes: 20 };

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

/**
 * Why a control plane cannot have a snapshot, given its own and those that its tenant's destroyed control planes left.
 * Nothing is erased early to make room, and a control plane that has snapshots goes on within its own limits. So only a
 * first snapshot is refused, which is enough to stop a tenant from filling the store by creating and destroying.
 */
export function noRoomReason(own: SnapshotJournal[], kept: SnapshotJournal[]): string | undefined {
  const bytes = kept.reduce((sum, { file }) => sum + (file?.bytes ?? 0), 0);
  const hasRoom = kept.length < MOST_KEPT.snapshots && bytes < MOST_KEPT.gibibytes * 2 ** 30;
  if (hasRoom || own.some(({ file }) => file)) return undefined;
  return `This tenant has reached its limit of ${count(MOST_KEPT.snapshots)} snapshots or ${MOST_KEPT.gibibytes} GiB from destroyed control planes, so no further control plane can have snapshots. Erase some under Recently deleted.`;
}
