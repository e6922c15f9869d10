import { controlPlaneParams, dryRunQuery, editRequest } from '@/lib/api/requests';
import type { ControlPlaneDetail, Written } from '@/lib/api/responses';
import { pathOf } from '@/lib/control-planes/control-plane';
import { manifestYaml } from '@/lib/kube/manifest';
import { CONTROL_PLANES } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { liveClaims } from '../claims/live';
import { patchGuarded } from '../guarded-patch';
import { operation } from '../http/operation';
import { openForWrite, refuseOn } from '../writes';
import { readControlPlane } from './find';
import { gatewayApiProblems } from './gateway-api';
import { detailOf } from './get';

export const editControlPlane = operation({
  params: controlPlaneParams,
  query: dryRunQuery,
  body: editRequest,
  async run(context): Promise<Written<ControlPlaneDetail>> {
    const { runtime, caller, params, query, body } = context;
    const { className, deletionPolicy, clusterPath, labels, resourceVersion } = body;
    const fleet = await openForWrite(context, permission('patch', CONTROL_PLANES, params));
    if (className !== fleet.controlPlanes.get(params)?.spec.classRef?.name)
      refuseOn(gatewayApiProblems(runtime, fleet, className));
    const edited = await patchGuarded(caller, fleet, {
      resource: CONTROL_PLANES,
      read: () => readControlPlane(runtime, params),
      claimsFor: (current) => liveClaims(runtime.cluster.service, fleet.claims, params, pathOf(current)),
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
