import { z } from 'zod';
import type { Fleet } from '../fleet/fleet';
import { OPERATOR_FINALIZER } from '../kplane';
import { labelFault } from '../kube/dns';
import { namedObject } from '../named-object';
import { silenceRemedy, type OperatorState } from '../operator/silence';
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
