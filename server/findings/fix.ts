import type { z } from 'zod';
import { AppError } from '@/lib/errors';
import type { FixResult, fixParams } from '@/lib/findings/api';
import { examine } from '@/lib/findings/examine';
import { planRepair, repairEffects } from '@/lib/findings/fixes';
import { manifestYaml } from '@/lib/kube/manifest';
import type { KubeObject } from '@/lib/kube/object';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { patchGuarded } from '../cluster/guarded';
import { cannotCheck } from '../cluster/watches';

export async function applyFix(
  { cluster, actor }: Context,
  { fix, ...ref }: z.infer<typeof fixParams>,
  query: PlanQuery,
): Promise<Planned<FixResult>> {
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });
  if (cluster.watches.isStale) throw cannotCheck();
  const { inputs } = opened.services.auditor.audit;
  const controlPlane = await readControlPlane(opened, ref);
  const repair = planRepair(fix, examine(controlPlane, inputs, Date.now()), inputs.network);
  const refusal = new AppError('Conflict', `"${ref.name}" does not need this fix, or it is not safe for it.`);
  if (!repair) throw refusal;

  const { clusterPath, annotations, route, grants } = repair;
  const { dryRun } = query;
  const plan = confirmPlan(repairEffects(repair), query);
  const action = fix === 'ask-for-copy' ? 'asked for a copy of the data at its shared path' : `applied the fix ${fix}`;
  const applied = (objects: KubeObject[]): Planned<FixResult> => {
    if (!dryRun) actor.record({ namespace: ref.namespace, controlPlane: ref.name, action });
    return { manifest: objects.map(manifestYaml).join('---\n'), plan };
  };
  if (clusterPath || annotations) {
    const patch = { metadata: { annotations }, spec: clusterPath ? { virtual: { clusterPath } } : {} };
    const edit = {
      read: () => readControlPlane(opened, { ...ref, expectedUid: controlPlane.metadata.uid }),
      patch,
      dryRun,
    };
    return applied([(await patchGuarded(opened, { resource: CONTROL_PLANES, ...edit })).object]);
  }
  // The service identity is about to open a way to this path, so a remembered claim will not do.
  if (!(await opened.services.claims.holdsClaim(controlPlane))) throw refusal;
  await opened.services.endpoints.addRouting(route, grants, { dryRun });
  return applied([...(route ? [route] : []), ...grants]);
}
