import { isHeldBy } from '@/lib/claims/claim';
import { maxIdleOf } from '@/lib/classes/limits';
import type { ControlPlaneDetail, ScheduleView } from '@/lib/control-planes/api';
import { pendingDeletion } from '@/lib/control-planes/deletion';
import { namesOf } from '@/lib/control-planes/names';
import { resolveUrl, URL_KINDS } from '@/lib/endpoints/urls';
import { isBeingMoved } from '@/lib/findings/in-transit';
import { expiryHold } from '@/lib/findings/rules/expiry';
import { rowOf } from '@/lib/fleet/row';
import { presentSources, readSource, schedulesOf } from '@/lib/fleet/schedules';
import type { FleetView } from '@/lib/fleet/view';
import { UPDATE_ROLES } from '@/lib/install/roles';
import { guard } from '@/lib/guards/guard';
import type { EventView } from '@/lib/kube/api';
import { eventViews } from '@/lib/kube/events';
import { objectYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import { EVENTS } from '@/lib/kube/resources';
import { withoutTypes } from '@/lib/meter/record';
import {
  contentsPermission,
  controllersPermission,
  kubeconfigPermission,
  permission,
  protectionPermission,
  rotatePermission,
  type Permission,
} from '@/lib/rbac/permissions';
import { effectivePolicy, pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { expiryOf, limitsOf, scheduleOf } from '@/lib/schemas/lifetime';
import type { List } from '@/lib/schemas/replies';
import type { Context, ReadContext } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';
import { revisionOf } from '../cluster/guarded';
import { sharedKubeconfigDenial } from './kubeconfig';

export async function getControlPlane({ cluster, actor }: Context, ref: Ref): Promise<ControlPlaneDetail> {
  const opened = await cluster.open(actor, permission('get', CONTROL_PLANES, ref));
  return detailOf(opened, await findControlPlane(opened, ref));
}

export async function detailOf(opened: ReadContext, controlPlane: ControlPlane): Promise<ControlPlaneDetail> {
  const { metadata, spec, status } = controlPlane;
  const { actor, fleet, judge } = opened;
  const operator = opened.services.operator;
  const { network } = opened.services;
  const endpointName = spec.endpointRef?.name;
  const [denied, mayReadEndpoint] = await Promise.all([
    denials(opened, metadata),
    actor.can(permission('get', ENDPOINTS, { namespace: metadata.namespace, name: endpointName })),
  ]);

  const row = rowOf(controlPlane, fleet);
  const measurement = opened.services.meter.of(metadata, row.clusterPath);
  const itsClass = fleet.classOf(controlPlane);
  const deletionPolicy = effectivePolicy(controlPlane, itsClass);
  const endpoint = fleet.endpointOf(controlPlane);
  const target = { clusterPath: pathOf(controlPlane), hasGateway: itsClass?.spec.gateway !== undefined };
  const urls = endpoint ? URL_KINDS.map((kind) => [kind, resolveUrl(endpoint, kind, target)] as const) : [];
  const maxIdle = maxIdleOf(itsClass);
  return {
    ...row,
    ...opened.services.usage.lastUseOf(row),
    uid: metadata.uid ?? '',
    resourceVersion: metadata.resourceVersion ?? '',
    revision: revisionOf(controlPlane),
    conditions: status?.conditions ?? [],
    unreported: operator.silenceAbout(controlPlane),
    names: namesOf(controlPlane, fleet),
    holdsClaim: isHeldBy(fleet.claims.of(row.clusterPath), fleet.claims.holderFor(metadata)),
    controllers: opened.services.controllers.viewOf(controlPlane),
    endpoints: mayReadEndpoint ? Object.fromEntries(urls) : null,
    endpointName,
    deletionPolicy,
    deletion: pendingDeletion(controlPlane, deletionPolicy.policy, row.managementNamespace, operator.state),
    maxLifetime: limitsOf(itsClass).maxLifetime || undefined,
    ownExpiresAt: new Date(expiryOf(controlPlane) ?? NaN).toJSON() ?? undefined,
    idleLimit: maxIdle ? { maxIdle, uncounted: fleet.idleCountOf(controlPlane)?.unseen } : undefined,
    expiryHold: expiryHold(controlPlane, network) ?? (row.expiresAt && (await missingRight(opened))),
    addons: opened.services.addons.standingsOf(controlPlane),
    measurement: measurement && (denied.view ? withoutTypes(measurement) : { ...measurement }),
    snapshotSchedule: scheduleOf(controlPlane) ?? undefined,
    snapshotSchedules: scheduleViews(controlPlane, fleet),
    holdsKubectl: opened.services.webhook.holdsProtection,
    problems: isBeingMoved(metadata, network)
      ? []
      : judge((all) => guard({ action: 'inspect', object: controlPlane }, all)),
    deleteProblems: judge((all) => guard({ action: 'delete', object: controlPlane }, all)),
    denied,
    yaml: objectYaml(controlPlane),
  };
}

function scheduleViews(controlPlane: ControlPlane, fleet: FleetView): ScheduleView[] {
  const present = presentSources(controlPlane, fleet);
  return schedulesOf(controlPlane, fleet).map(({ source, ...schedule }) => {
    const { kind, name } = readSource(source);
    return { ...schedule, source: kind, ...(kind !== 'own' && { name, isEarlier: !present.includes(source) }) };
  });
}

/** Set where the installation's roles are older than expiry. */
async function missingRight({ services }: ReadContext): Promise<string | undefined> {
  if (await services.serviceCan(permission('delete', CONTROL_PLANES))) return undefined;
  return `Expiry is off, since Planedeck may not delete control planes. ${UPDATE_ROLES}`;
}

async function denials(context: ReadContext, { namespace, name }: Ref): Promise<ControlPlaneDetail['denied']> {
  const { cluster, actor } = context;
  const at = { namespace, name };
  const write = (wanted: Permission): Promise<string | null> => cluster.writeDenial(actor, wanted);
  const admin = actor.denial(kubeconfigPermission(at));
  const asked = {
    edit: write(permission('patch', CONTROL_PLANES, at)),
    delete: write(permission('delete', CONTROL_PLANES, at)),
    protect: write(protectionPermission(at)),
    admin,
    view: admin.then((denial) => denial && actor.denial(contentsPermission(at))),
    kubeconfig: admin,
    sharedKubeconfig: admin.then((denial) => denial ?? sharedKubeconfigDenial(context, at)),
    tokens: actor.denial(rotatePermission(at)),
    rotate: write(rotatePermission(at)),
    startControllers: write(controllersPermission(at)),
    addRegistration: write(permission('create', REGISTRATIONS, { namespace })),
    editRegistration: write(permission('patch', REGISTRATIONS, { namespace })),
    removeRegistration: write(permission('delete', REGISTRATIONS, { namespace })),
  };
  const answers = await Promise.all(Object.entries(asked).map(async ([action, denial]) => [action, await denial]));
  return Object.fromEntries(answers) as Record<keyof typeof asked, string | null>;
}

/** Read as the user when asked for: a cluster's Events are too many to watch for the few that anyone looks at. */
export async function listEvents({ cluster, actor }: Context, ref: Ref): Promise<List<EventView>> {
  // Events about a cluster-scoped object are kept in `default`.
  const { namespace = 'default' } = ref;
  const opened = await cluster.open(actor, permission('get', CONTROL_PLANES, ref));
  const { metadata } = await findControlPlane(opened, ref);
  await actor.require(permission('list', EVENTS, { namespace }));
  const { items } = await actor.client.list(EVENTS, {
    namespace,
    fieldSelector: `involvedObject.uid=${metadata.uid}`,
  });
  return { items: eventViews(items) };
}
