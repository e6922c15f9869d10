import { z } from 'zod';
import { isHeldBy } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { others } from '../guards/problem';
import { OPERATOR_FINALIZER } from '../kplane';
import { labelFault } from '../kube/dns';
import { namedObject } from '../named-object';
import { silenceRemedy, type OperatorState } from '../operator/outdated';
import { hasOperatorFinalizer, pathOf, policyOf } from '../schemas/control-plane';
import type { DeletionPolicy } from '../schemas/enums';
import type { ControlPlane } from '../schemas/kplane';

export const pendingDeletionSchema = namedObject('PendingDeletion', {
  since: z.string(),
  finalizers: z.array(z.object({ name: z.string(), why: z.string(), ifForced: z.string() })),
});
export type PendingDeletion = z.infer<typeof pendingDeletionSchema>;

/** What a deletion is waiting for, and what removing each finalizer by hand would leave behind. */
export function pendingDeletion(
  controlPlane: ControlPlane,
  policy: DeletionPolicy,
  managementNamespace: string,
  state: OperatorState,
): PendingDeletion | undefined {
  const { deletionTimestamp, finalizers = [] } = controlPlane.metadata;
  if (!deletionTimestamp) return undefined;
  const path = pathOf(controlPlane);
  const operator = {
    why: labelFault(path)
      ? 'The operator never finalizes a control plane whose cluster path is invalid.'
      : `The operator has not finished cleaning up.${policy === 'Destroy' ? ' For Destroy it must reach etcd, at its etcdEndpoints.' : ''} ${silenceRemedy(state)}`,
    ifForced: `The namespace ${managementNamespace} and the data at ${path} would stay, and credentials already handed out would keep working.`,
  };
  const foreign = {
    why: 'It belongs to another controller, which has not removed it.',
    ifForced: 'Whatever that controller cleans up would stay.',
  };
  return {
    since: deletionTimestamp,
    finalizers: finalizers.map((name) => ({ name, ...(name === OPERATOR_FINALIZER ? operator : foreign) })),
  };
}

/** Without its finalizer the operator never hears of a deletion, whatever the policy. */
export function isErasedOnDeletion(controlPlane: ControlPlane, fleet: Fleet): boolean {
  return policyOf(controlPlane, fleet) === 'Destroy' && hasOperatorFinalizer(controlPlane);
}

/** Whether deleting it keeps its data before an edit, and would erase it afterwards. */
export function isTurnToDestroy(before: ControlPlane, after: ControlPlane, fleet: Fleet): boolean {
  return policyOf(after, fleet) === 'Destroy' && policyOf(before, fleet) !== 'Destroy';
}

/** How a control plane left a claimed path. */
export interface Ending {
  /** Tells the claim from one that was taken afterwards. */
  claimedAt: string;
  underDestroy: boolean;
  /** Another's policy says nothing of the holder's data, unless the operator carried it out. */
  byHolder: boolean;
  /**
   * The operator deletes this only after the data, so its end tells the operator's Destroy from a finalizer that
   * someone removed by hand. Undefined if it is not known to have existed.
   */
  managementNamespace?: string;
}

/** What a change to a control plane says of the data at its path. Most say nothing. */
export function endingOf(next: ControlPlane | undefined, previous: ControlPlane, fleet: Fleet): Ending | undefined {
  const isFinalized = hasOperatorFinalizer(previous) && !(next && hasOperatorFinalizer(next));
  if (previous.metadata.deletionTimestamp ? !isFinalized : next) return undefined;
  const claim = fleet.claims.of(pathOf(previous));
  if (!claim?.holder) return undefined;
  const holds = ({ metadata }: ControlPlane): boolean => isHeldBy(claim, fleet.claims.holderFor(metadata));
  const known = { claimedAt: claim.claimedAt, byHolder: holds(previous) };

  if (!previous.metadata.deletionTimestamp || !isErasedOnDeletion(previous, fleet))
    return known.byHolder ? { ...known, underDestroy: false } : undefined;
  // The operator erases a path whoever holds it, but a holder that is still there keeps its claim.
  if (others(fleet.usersOfPath(claim.path), previous).some(holds)) return undefined;
  const name = fleet.managementNamespaceOf(previous);
  const existed = previous.status?.kubeconfigSecretRef?.namespace ?? fleet.namespaces.get({ name });
  return { ...known, underDestroy: true, managementNamespace: existed ? name : undefined };
}

/** It holds the claim on its path, or else is the only control plane on a path that has yet to be claimed. */
export function ownsItsData(controlPlane: ControlPlane, fleet: Fleet): boolean {
  const path = pathOf(controlPlane);
  const claim = fleet.claims.of(path);
  if (claim) return isHeldBy(claim, fleet.claims.holderFor(controlPlane.metadata));
  return others(fleet.usersOfPath(path), controlPlane).length === 0;
}
