import type { Holder } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import { phaseOf, SNAPSHOT_FORMAT, type SnapshotJournal } from '@/lib/snapshots/journal';
import { homeOf } from '@/lib/snapshots/views';
import type { Opened } from '../cluster/cluster';
import { reviewAccess } from '../kube/reviews';
import { Snapshots } from './snapshots';

/**
 * A snapshot that the actor may restore or clone, in whichever namespace. The refusal is the same for another tenant's
 * as for one that does not exist.
 */
export async function usableSnapshot(
  { actor, fleet, use }: Opened,
  id: string,
  field: string,
): Promise<{ snapshot: SnapshotJournal; home: Holder }> {
  use(Snapshots).requireOn();
  const snapshot = await use(Snapshots).read(SNAPSHOT_FORMAT, id);
  const home = snapshot && homeOf(snapshot, fleet);
  if (!snapshot || !home || !(await reviewAccess(actor.client, kubeconfigPermission(home))))
    throw new AppError('NotFound', `There is no snapshot ${id} of a control plane where you have the admin level.`, {
      field,
    });
  if (phaseOf(snapshot) === 'Running')
    throw new AppError('Conflict', `The snapshot ${id} is still being taken. Try again when it has ended.`, { field });
  if (phaseOf(snapshot) === 'Failed')
    throw new AppError('Conflict', `The snapshot ${id} failed, so it holds nothing. Choose another.`, { field });
  return { snapshot, home };
}
