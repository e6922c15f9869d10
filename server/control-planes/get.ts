import type { ControlPlaneDetail } from '@/lib/api/responses';
import { isHeldBy } from '@/lib/claims/claim';
import { pendingDeletion } from '@/lib/control-planes/deletion';
import { namesOf } from '@/lib/control-planes/names';
import { controlPlaneParams } from '@/lib/control-planes/requests';
import { resolveUrl, URL_KINDS } from '@/lib/endpoints/urls';
import type { Fleet } from '@/lib/fleet/fleet';
import { rowOf } from '@/lib/fleet/row';
import { guard } from '@/lib/guards/guard';
import { objectYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import { kubeconfigPermission, permission, rotatePermission, type Permission } from '@/lib/rbac/permissions';
import { effectivePolicy, pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { findControlPlane } from '../cluster/find';
import { operation, type Context } from '../http/operation';
import { writeDenial } from '../writes';

export const getControlPlane = operation({
  params: controlPlaneParams,
  async run(context) {
    const { runtime, caller, params } = context;
    const fleet = await runtime.cache.open(caller, permission('get', CONTROL_PLANES, params));
    return detailOf(context, fleet, await findControlPlane(runtime, fleet, params));
  },
});

export async function detailOf(
  context: Context,
  fleet: Fleet,
  controlPlane: ControlPlane,
): Promise<ControlPlaneDetail> {
  const { metadata, spec, status } = controlPlane;
  const { findings } = context.runtime;
  const endpointName = spec.endpointRef?.name;
  const [denied, mayReadEndpoint] = await Promise.all([
    denials(context, metadata),
    context.caller.can(permission('get', ENDPOINTS, { namespace: metadata.namespace, name: endpointName })),
  ]);

  const row = rowOf(controlPlane, fleet);
  const itsClass = fleet.classOf(controlPlane);
  const deletionPolicy = effectivePolicy(controlPlane, itsClass);
  const endpoint = fleet.endpointOf(controlPlane);
  const target = { clusterPath: pathOf(controlPlane), hasGateway: itsClass?.spec.gateway !== undefined };
  const urls = endpoint ? URL_KINDS.map((kind) => [kind, resolveUrl(endpoint, kind, target)] as const) : [];
  return {
    ...row,
    uid: metadata.uid ?? '',
    resourceVersion: metadata.resourceVersion ?? '',
    conditions: status?.conditions ?? [],
    unreported: findings.silenceAbout(controlPlane),
    names: namesOf(controlPlane, fleet),
    holdsClaim: isHeldBy(fleet.claims.of(row.clusterPath), fleet.claims.holderFor(metadata)),
    endpoints: mayReadEndpoint ? Object.fromEntries(urls) : null,
    endpointName,
    deletionPolicy,
    deletion: pendingDeletion(controlPlane, deletionPolicy.policy, row.managementNamespace, findings.operator),
    problems: guard({ action: 'inspect', object: controlPlane }, fleet.claims, fleet),
    deleteProblems: guard({ action: 'delete', object: controlPlane }, fleet.claims, fleet),
    denied,
    yaml: objectYaml(controlPlane),
  };
}

async function denials(context: Context, { namespace, name }: Ref): Promise<ControlPlaneDetail['denied']> {
  const write = (wanted: Permission): Promise<string | null> => writeDenial(context, wanted);
  const [edit, remove, kubeconfig, rotate, addRegistration, editRegistration, removeRegistration] = await Promise.all([
    write(permission('patch', CONTROL_PLANES, { namespace, name })),
    write(permission('delete', CONTROL_PLANES, { namespace, name })),
    context.caller.denial(kubeconfigPermission({ namespace, name })),
    write(rotatePermission({ namespace, name })),
    write(permission('create', REGISTRATIONS, { namespace })),
    write(permission('patch', REGISTRATIONS, { namespace })),
    write(permission('delete', REGISTRATIONS, { namespace })),
  ]);
  return { edit, delete: remove, kubeconfig, rotate, addRegistration, editRegistration, removeRegistration };
}
