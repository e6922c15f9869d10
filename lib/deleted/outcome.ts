import { holderKey, isHeldBy } from '../claims/claim';
import { retainedClaim } from '../findings/retained';
import type { Fleet } from '../fleet/fleet';
import { compareText, isSameRef } from '../kube/object';
import { STATE_NAMESPACE } from '../state';
import type { DeletedEntry } from './api';
import type { DeletionRecord } from './record';

/** In days, and for each namespace. A record whose data is retained outlasts both. */
const DELETIONS_KEPT = { days: 30, count: 200 };

export interface DeletionOutcome {
  record: DeletionRecord;
  /** Undefined if the deletion did not happen. */
  data: DeletedEntry['data'] | undefined;
  /** The namespace that it was in is still there, and not another of the same name. */
  isHome: boolean;
}

/** What has come of each deletion, the latest first. */
export function outcomesOf(records: DeletionRecord[], fleet: Fleet): DeletionOutcome[] {
  const later = new Set<string>();
  return records
    .toSorted((a, b) => compareText(b.deletedAt, a.deletedAt))
    .map((record): DeletionOutcome => {
      const { id, holder, clusterPath, deletionPolicy } = record;
      const claim = fleet.claims.of(clusterPath);
      const here = fleet.claims.holderFor(holder);
      // A relink rewrites the claim, and not this record.
      const isHome = holderKey(holder) === holderKey(here) || (isHeldBy(claim, here) && !later.has(clusterPath));
      const { metadata } = fleet.controlPlanes.get(holder) ?? {};
      if (metadata?.uid === id) return { record, isHome, data: metadata.deletionTimestamp ? 'deleting' : undefined };

      const isLatest = !later.has(clusterPath);
      const isPurged = claim?.destroyed || claim?.holder?.namespace === STATE_NAMESPACE;
      // Evicting another control plane from the path must not keep the holder from being brought back.
      if (isPurged || !claim?.holder || isSameRef(claim.holder, holder)) later.add(clusterPath);
      if (deletionPolicy === 'Destroy' || (isPurged && isLatest)) return { record, isHome, data: 'erased' };
      const isLeft = isLatest && claim?.holder && isSameRef(claim.holder, holder) && retainedClaim(clusterPath, fleet);
      return { record, isHome, data: isLeft ? 'retained' : 'reused' };
    });
}

/** Longer than a delete takes to follow its record. */
const SETTLE_MS = 60_000;

export function outdatedDeletions(outcomes: DeletionOutcome[], now: number): DeletionRecord[] {
  const counts = new Map<string, number>();
  return outcomes
    .filter(({ data, record: { deletedAt, holder } }) => {
      const age = now - Date.parse(deletedAt);
      if (data === 'retained' || data === 'deleting' || age < SETTLE_MS) return false;
      const place = (counts.get(holder.namespaceUid) ?? 0) + 1;
      counts.set(holder.namespaceUid, place);
      return !data || place > DELETIONS_KEPT.count || age > DELETIONS_KEPT.days * 86_400_000;
    })
    .map(({ record }) => record);
}
