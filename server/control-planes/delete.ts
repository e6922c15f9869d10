import { controlPlaneParams, deleteQuery } from '@/lib/control-planes/requests';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import type { Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { effectivePolicy, pathOf } from '@/lib/schemas/control-plane';
import type { DeletionPolicy } from '@/lib/schemas/enums';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { prepareDeletion } from '../claims/destroy';
import { liveClaims } from '../claims/live';
import { readControlPlane } from '../cluster/find';
import { operation, type Context } from '../http/operation';
import { retryOnConflict } from '../kube/errors';
import { enforce, openForWrite } from '../writes';

export const deleteControlPlane = operation({
  params: controlPlaneParams,
  query: deleteQuery,
  async run(context) {
    const { params, query } = context;
    const fleet = await openForWrite(context, permission('delete', CONTROL_PLANES, params));
    return { ...params, ...(await deleteGuarded(context, fleet, params, query)) };
  },
});

/** Deletes a control plane as the caller, if it is still what they expect and the guards allow it. */
export function deleteGuarded(
  { runtime, caller }: Context,
  fleet: Fleet,
  ref: Ref,
  expected: { uid?: string; policy?: DeletionPolicy; clusterPath?: string },
): Promise<{ clusterPath: string; deletionPolicy: DeletionPolicy }> {
  return retryOnConflict(async () => {
    const object = await readControlPlane(runtime, ref);
    const { policy } = effectivePolicy(object, fleet.classOf(object));
    const clusterPath = pathOf(object);
    const changed = (field: string, how: string): AppError =>
      new AppError('Conflict', `${how}. Nothing was deleted.`, { field });
    if (expected.uid && expected.uid !== object.metadata.uid)
      throw changed('uid', `"${ref.name}" has been replaced by another of the same name`);
    if (expected.policy && expected.policy !== policy) throw changed('policy', `The deletion policy is now ${policy}`);
    if (expected.clusterPath && expected.clusterPath !== clusterPath)
      throw changed('clusterPath', `The cluster path is now "${clusterPath}"`);

    enforce(
      { action: 'delete', object },
      await liveClaims(runtime.cluster.service, fleet.claims, ref, clusterPath),
      fleet,
    );
    await prepareDeletion(runtime.cluster.service, object, fleet);
    // The resourceVersion is a precondition, so the path and policy that were judged are the ones that apply.
    await caller.client.delete(CONTROL_PLANES, object.metadata);
    return { clusterPath, deletionPolicy: policy };
  });
}
