import type { Holder } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import { phaseOf, SNAPSHOT_FORMAT, type SnapshotJournal } from '@/lib/snapshots/journal';
import { homeOf, permissionOn } from '@/lib/snapshots/views';
import type { Context, WriteContext } from '../cluster/cluster';
import { reviewAccess } from '../kube/reviews';

/**
 * A snapshot that the actor may restore or clone, in whichever namespace. The refusal is the same for another tenant's
 * as for one that does not exist.
 */
export async function usableSnapshot(
  { actor, fleet, services }: WriteContext,
  id: string,
  field: string,
): Promise<{ snapshot: SnapshotJournal; home: Holder }> {
  services.snapshots.requireOn();
  const snapshot = await services.snapshots.read(SNAPSHOT_FORMAT, id);
  const home = snapshot && homeOf(snapshot, fleet);
  if (!snapshot || !home || !(await reviewAccess(actor.client, permissionOn(snapshot, home, fleet))))
    throw new AppError('NotFound', `There is no snapshot ${id} of a control plane where you have the admin level.`, {
      field,
    });
  if (phaseOf(snapshot) === 'Running')
    throw new AppError('Conflict', `The snapshot ${id} is still being taken. Try again when it has ended.`, { field });
  if (phaseOf(snapshot) === 'Failed')
    throw new AppError('Conflict', `The snapshot ${id} failed, so it holds nothing. Choose another.`, { field });
  return { snapshot, home };
}

/** Someone without the level is refused in the same words whether or not the snapshot exists. */
export async function openSnapshot(
  { cluster, actor }: Context,
  { namespace, id }: { namespace: string; id: string },
  options = {},
): Promise<{ opened: WriteContext; snapshot: SnapshotJournal; home: Holder }> {
  const { services, fleet } = await cluster.openList(actor, { named: namespace, trial: true });
  const snapshot = await services.snapshots.read(SNAPSHOT_FORMAT, id);
  const found = snapshot && homeOf(snapshot, fleet);
  const home = found?.namespace === namespace ? found : undefined;
  const wanted = snapshot && home ? permissionOn(snapshot, home, fleet) : kubeconfigPermission({ namespace });
  const opened = await cluster.open(actor, wanted, { ...options, trial: true });
  if (!snapshot || !home) throw new AppError('NotFound', `${namespace} has no snapshot ${id}.`);
  return { opened, snapshot, home };
}
