import { isHeldBy } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { others } from '../guards/problem';
import { hasOperatorFinalizer, pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { isErasedOnDeletion } from './deletion';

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
