import { holderKey, type Holder } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import type { FleetView } from '../fleet/view';
import type { Ref } from '../kube/object';
import { kubeconfigPermission, type Permission } from '../rbac/permissions';
import type { JobView, RestoreView, SnapshotView } from './api';
import { isDestroyed, keptUntil, outlivesDestroy } from './destroyed';
import {
  askedAt,
  isComplete,
  phaseOf,
  type ContentsJournal,
  type RestoreJournal,
  type SnapshotJournal,
} from './journal';
import { isUpload, isUploading, uploadKeptUntil } from './uploads';

/**
 * Whose a snapshot is: the holder's of its path's claim, so it follows a move and a relink, and a namespace that is made
 * again inherits none. Undefined if it is nobody's just now.
 */
export function homeOf(journal: ContentsJournal, { claims }: FleetView): Holder | undefined {
  const claim = claims.of(journal.clusterPath);
  if (isUploading(journal)) return undefined;
  const holder = isUpload(journal) || (claim?.destroyed && outlivesDestroy(journal)) ? journal.holder : claim?.holder;
  return holder && holderKey(holder) === holderKey(claims.holderFor(holder)) ? holder : undefined;
}

/**
 * What it takes to see or use a snapshot. What a destroyed control plane left is its tenant's, so a right that is limited
 * to one name, which a later control plane may have, does not reach it.
 */
export function permissionOn({ clusterPath }: ContentsJournal, home: Holder, fleet: Fleet): Permission {
  return kubeconfigPermission(isDestroyed(clusterPath, fleet) ? { namespace: home.namespace } : home);
}

function jobView(journal: ContentsJournal, { name }: Ref): JobView {
  const { id, objects, skipped, skippedCount, leftOut, history, finishedAt, steps, error, notes } = journal;
  const phase = phaseOf(journal);
  const step = phase === 'Running' ? steps.findLast(({ state }) => state !== 'pending') : undefined;
  return {
    id,
    controlPlane: name,
    phase,
    complete: isComplete(journal),
    objects,
    skipped,
    skippedCount,
    leftOut,
    user: history[0]?.by ?? '',
    createdAt: askedAt(journal),
    finishedAt,
    progress: step && { step: step.name, done: step.done, total: step.total },
    error: phase === 'Failed' ? error : undefined,
    notes,
  };
}

export function snapshotView(journal: SnapshotJournal, home: Holder, fleet: Fleet): SnapshotView {
  const { clusterPath, purpose, file, oneMoment } = journal;
  return {
    ...jobView(journal, home),
    namespace: home.namespace,
    clusterPath,
    purpose,
    bytes: file?.bytes,
    oneMoment,
    keptUntil: isDestroyed(clusterPath, fleet) ? keptUntil(journal) : undefined,
    ...(isUpload(journal) && { clusterPath: '', takenAt: journal.takenAt, keptUntil: uploadKeptUntil(journal) }),
  };
}

export function restoreView(journal: RestoreJournal, controlPlane: Ref): RestoreView {
  const { counts, changes, kind, snapshot, prune, chosen, undo, standing, plan, planChanged } = journal;
  return {
    ...jobView(journal, controlPlane),
    counts,
    changes,
    kind,
    snapshot,
    prune,
    chosen,
    undo: standing === 'before' ? undefined : undo,
    withoutUndo: journal.withoutUndo,
    undoFailed: journal.undoFailed,
    plan,
    planChanged,
  };
}
