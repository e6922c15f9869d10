import { controlPlaneParams, dryRunQuery, editRequest } from '@/lib/api/requests';
import type { ControlPlaneDetail, Written } from '@/lib/api/responses';
import { manifestYaml } from '@/lib/kube/manifest';
import { CONTROL_PLANES } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { readControlPlane } from '../cluster/find';
import { operation } from '../http/operation';
import { openForWrite } from '../writes';
import { detailOf } from './get';
import { patchControlPlane } from './patch';

export const editControlPlane = operation({
  params: controlPlaneParams,
  query: dryRunQuery,
  body: editRequest,
  async run(context): Promise<Written<ControlPlaneDetail>> {
    const { runtime, params, query, body } = context;
    const { className, deletionPolicy, clusterPath, labels, resourceVersion } = body;
    const fleet = await openForWrite(context, permission('patch', CONTROL_PLANES, params));
    const edited = await patchControlPlane(context, fleet, {
      read: () => readControlPlane(runtime, params),
      patch: {
        metadata: { labels },
        spec: { classRef: className && { name: className }, deletionPolicy, virtual: clusterPath && { clusterPath } },
      },
      resourceVersion,
      dryRun: query.dryRun,
    });
    return { ...(await detailOf(context, fleet, edited)), manifest: manifestYaml(edited) };
  },
});
