import { isHeldBy } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import type { FixResult } from '@/lib/findings/api';
import { examine } from '@/lib/findings/examine';
import { planRepair } from '@/lib/findings/fixes';
import { fixParams } from '@/lib/findings/requests';
import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { manifestYaml } from '@/lib/kube/manifest';
import type { KubeObject } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { dryRunQuery } from '@/lib/schemas/fields';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { liveClaims } from '../claims/live';
import { readControlPlane } from '../cluster/find';
import { patchGuarded } from '../cluster/guarded-patch';
import { cannotCheck } from '../cluster/watches';
import { operation } from '../http/operation';
import { ignoring } from '../kube/errors';
import { openForWrite } from '../writes';

export const applyFix = operation({
  params: fixParams,
  query: dryRunQuery,
  async run(context): Promise<FixResult> {
    const { runtime, caller, params, query } = context;
    const { service } = runtime.cluster;
    const wanted = permission('patch', CONTROL_PLANES, params);
    const fleet = await openForWrite(context, wanted);
    const inputs = await runtime.findings.inputs(caller, wanted);
    if (runtime.cache.watches.isStale) throw cannotCheck();

    const controlPlane = await readControlPlane(runtime, params);
    const repair = planRepair(params.fix, examine(controlPlane, inputs, Date.now()), inputs.network);
    const refusal = new AppError('Conflict', `"${params.name}" does not need this fix, or it is not safe for it.`);
    if (!repair) throw refusal;

    const { clusterPath, route, grants } = repair;
    if (clusterPath) {
      const pinned = await patchGuarded(caller, fleet, {
        resource: CONTROL_PLANES,
        read: () => readControlPlane(runtime, params),
        patch: { spec: { virtual: { clusterPath } } },
        dryRun: query.dryRun,
      });
      return manifestOf([pinned]);
    }

    // The service identity is about to open a way to this path, so a remembered claim will not do.
    const path = pathOf(controlPlane);
    const claims = await liveClaims(service, fleet.claims, params, path);
    if (!isHeldBy(claims.of(path), claims.holderFor(controlPlane.metadata))) throw refusal;
    if (route) await service.create(HTTP_ROUTES, route, query).catch(ignoring(409));
    for (const grant of grants) await service.create(GRANTS, grant, query).catch(ignoring(409));
    return manifestOf([...(route ? [route] : []), ...grants]);
  },
});

function manifestOf(objects: KubeObject[]): FixResult {
  return { manifest: objects.map(manifestYaml).join('---\n') };
}
