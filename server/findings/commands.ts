import type { z } from 'zod';
import { isHeldBy } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import type { FindingsQuery, FindingsResponse, FindingView, fixParams, FixResult } from '@/lib/findings/api';
import { examine } from '@/lib/findings/examine';
import { planRepair, repairEffects } from '@/lib/findings/fixes';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import { isVisible } from '@/lib/fleet/query';
import { manifestYaml } from '@/lib/kube/manifest';
import type { KubeObject } from '@/lib/kube/object';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { describeDenial, permission, PLATFORM_ADMIN, rotatePermission } from '@/lib/rbac/permissions';
import { sharedCauses } from '@/lib/routing/causes';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { patchGuarded } from '../cluster/guarded';
import { cannotCheck } from '../cluster/watches';
import { openAudit } from './auditor';

export async function listFindings(context: Context, query: FindingsQuery): Promise<FindingsResponse> {
  const { audit, rights, stale } = await openAudit(context, query.namespace);
  const now = Date.now();
  const page = queryFindings(audit, query, rights, now);
  const forbidden = hasNoRights(rights);
  const causes = forbidden ? [] : sharedCauses(audit.inputs.network, now);
  return { ...page, items: await withDenials(context, page.items), causes, stale, forbidden };
}

async function withDenials({ cluster, actor }: Context, findings: FindingView[]): Promise<FindingView[]> {
  if (!findings.some(({ fix }) => fix)) return findings;
  const frozen = cluster.writeRefusal?.message;
  const patchable = await actor.visibility('patch');
  const denial = (namespace: string): string | undefined =>
    isVisible(patchable, namespace) ? undefined : describeDenial(permission('patch', CONTROL_PLANES, { namespace }));
  return findings.map((each) => (each.fix ? { ...each, fixDenied: frozen ?? denial(each.namespace) } : each));
}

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

/**
 * Ends the finding of an exposed path on its owner's word that they have reviewed what was made inside it. Nothing but
 * a rotation ends it before that, except on a reserved path, where only an admin can revoke the token, by hand.
 */
export async function closeExposure(
  { cluster, actor }: Context,
  { clusterPath }: { clusterPath: string },
): Promise<{ clusterPath: string }> {
  const { fleet } = await cluster.openList(actor);
  const claim = fleet.claims.of(clusterPath);
  const holder = claim?.holder && isHeldBy(claim, fleet.claims.holderFor(claim.holder)) ? claim.holder : undefined;
  const isOwner = holder !== undefined && (await actor.can(rotatePermission(holder)));
  // The refusal is the same for another tenant's path as for an unknown one.
  if (!isOwner && !(await actor.isPlatformAdmin()))
    throw new AppError(
      'Forbidden',
      'Only an owner of the control plane at that path, or a platform admin, may do this.',
    );
  const { services } = await cluster.open(actor, isOwner ? rotatePermission(holder) : PLATFORM_ADMIN, { write: true });

  const found = await services.exposures.read(clusterPath);
  if (!found) throw new AppError('NotFound', `The credentials of "${clusterPath}" are not known to be exposed.`);
  if (found.isLeaking)
    throw new AppError(
      'Conflict',
      'The cause of the exposure is still there. A platform admin has to remove it first.',
    );
  if (!found.exposure?.rotatedAt && !RESERVED_PATHS.includes(clusterPath))
    throw new AppError('Conflict', "Rotate the credentials first, on the control plane's Access tab.");
  await services.exposures.records.remove(found.record);
  if (holder) await services.usage.forgetFound(clusterPath);
  actor.record({
    ...(holder && { namespace: holder.namespace, controlPlane: holder.name }),
    action: `confirmed that no way into ${clusterPath} is left from the time when its credentials were exposed`,
  });
  return { clusterPath };
}
