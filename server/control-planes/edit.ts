import type { ControlPlaneDetail } from '@/lib/api/responses';
import { controlPlaneParams, editRequest } from '@/lib/control-planes/requests';
import { manifestYaml } from '@/lib/kube/manifest';
import { permission } from '@/lib/rbac/permissions';
import { dryRunQuery } from '@/lib/schemas/fields';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Written } from '@/lib/schemas/replies';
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
