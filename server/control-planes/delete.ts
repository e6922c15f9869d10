import { controlPlaneParams, deleteQuery } from '@/lib/api/requests';
import { effectivePolicy, pathOf } from '@/lib/control-planes/control-plane';
import { AppError } from '@/lib/errors';
import { CONTROL_PLANES } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { liveClaims } from '../claims/live';
import { operation } from '../http/operation';
import { retryOnConflict } from '../kube/errors';
import { enforce, openForWrite } from '../writes';
import { readControlPlane } from './find';

export const deleteControlPlane = operation({
  params: controlPlaneParams,
  query: deleteQuery,
  async run(context) {
    const { runtime, caller, params, query } = context;
    const fleet = await openForWrite(context, permission('delete', CONTROL_PLANES, params));
    return retryOnConflict(async () => {
      const object = await readControlPlane(runtime, params);
      const { policy } = effectivePolicy(object, fleet.classOf(object));
      if (query.uid && query.uid !== object.metadata.uid) {
        throw new AppError(
          'Conflict',
          `"${params.name}" has been replaced by another of the same name. Nothing was deleted.`,
          { field: 'uid' },
        );
      }
      if (query.policy && query.policy !== policy) {
        throw new AppError('Conflict', `The deletion policy is now ${policy}. Nothing was deleted.`, {
          field: 'policy',
        });
      }
      const clusterPath = pathOf(object);
      enforce(
        { action: 'delete', object },
        await liveClaims(runtime.cluster.service, fleet.claims, params, clusterPath),
        fleet,
      );
      // The resourceVersion is a precondition, so the path and policy that were judged are the ones that apply.
      await caller.client.delete(CONTROL_PLANES, object.metadata);
      return { ...params, clusterPath, deletionPolicy: policy };
    });
  },
});
