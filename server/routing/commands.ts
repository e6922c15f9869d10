import type { z } from 'zod';
import { checkRefusal } from '@/lib/endpoints/origins';
import type { UrlKind } from '@/lib/endpoints/urls';
import type { routingRowsQuery } from '@/lib/findings/api';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import { GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { objectYaml } from '@/lib/kube/manifest';
import { compareText, type KubeObject, type Ref } from '@/lib/kube/object';
import { typeMeta, type Resource } from '@/lib/kube/resources';
import { resolveRegistration } from '@/lib/operator/outdated';
import { permission } from '@/lib/rbac/permissions';
import type { RoutingOverview, RoutingResponse, RoutingRowPage } from '@/lib/routing/api';
import { sharedCauses } from '@/lib/routing/causes';
import { explainUrl, traceUrl, type TraceResult } from '@/lib/routing/explain';
import { hop, type Hop, type ObjectRef, type Trace } from '@/lib/routing/hop';
import { CORE_SERVICES, INGRESSES, TLS_POLICIES } from '@/lib/routing/kinds';
import type { Network } from '@/lib/routing/network';
import { rowsInGroup, summarize } from '@/lib/routing/overview';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Actor } from '../cluster/actor';
import type { Context } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';
import { openAudit } from '../findings/auditor';

export async function getRouting({ cluster, actor }: Context, ref: Ref): Promise<RoutingResponse> {
  const opened = await cluster.open(actor, permission('get', CONTROL_PLANES, ref));
  const { network } = opened.services;
  const { fleet } = network;
  const controlPlane = await findControlPlane(opened, ref);
  const { namespace } = controlPlane.metadata;
  const [visibility, endpointDenial, mayListRegistrations] = await Promise.all([
    actor.visibility(),
    actor.denial(permission('get', ENDPOINTS, { namespace, name: controlPlane.spec.endpointRef?.name })),
    actor.can(permission('list', REGISTRATIONS, { namespace })),
  ]);

  const explain = async (kind: UrlKind): Promise<Trace> => {
    const trace = explainUrl(controlPlane, kind, network, (at) => at === namespace || isVisible(visibility, at));
    if (!endpointDenial) return withManifests(trace, network, actor);
    return { ...trace, url: null, hops: [hop('field', trace.verdict, '', endpointDenial)] };
  };
  const [internal, external, join] = await Promise.all([explain('internal'), explain('external'), explain('join')]);
  const refusal = ({ url }: Trace): string | null =>
    endpointDenial ?? checkRefusal(url, pathOf(controlPlane), opened.services.sharedServer.origins);
  const registrations = fleet
    .registrationsOf(controlPlane.metadata)
    .map((registration) => resolveRegistration(registration, controlPlane, fleet))
    .sort((a, b) => compareText(a.name, b.name));
  return {
    internal,
    external,
    join,
    registrations: mayListRegistrations ? registrations : null,
    causes: sharedCauses(network, Date.now()),
    checkRefusals: { internal: refusal(internal), external: refusal(external), join: refusal(join) },
    stale: cluster.watches.isStale,
  };
}

/** Adds each hop's YAML where the user may get that object, and otherwise drops even the reference to it. */
async function withManifests<J extends Trace>(trace: J, network: Network, actor: Actor): Promise<J> {
  const hops = trace.hops.map(async ({ object, ...hop }): Promise<Hop> => {
    const [resource, found] = (object && lookUp(object, network)) ?? [];
    if (!resource || !found || !(await actor.can(permission('get', resource, object)))) return hop;
    return { ...hop, object, yaml: objectYaml({ ...typeMeta(resource), ...found }) };
  });
  return { ...trace, hops: await Promise.all(hops) };
}

function lookUp(ref: ObjectRef, network: Network): [Resource, KubeObject | undefined] | undefined {
  const stores = [
    [ENDPOINTS, network.fleet.endpoints],
    [HTTP_ROUTES, network.fleet.routes],
    [GATEWAYS, network.gateways],
    [GRANTS, network.grants],
    [TLS_POLICIES, network.tlsPolicies],
    [INGRESSES, network.ingresses],
    [CORE_SERVICES, network.services],
  ] as const;
  const entry = stores.find(([{ kind }]) => kind === ref.kind);
  return entry && [entry[0], entry[1].get(ref)];
}

export async function getRoutingOverview(context: Context, query: { q?: string }): Promise<RoutingOverview> {
  const { audit, rights, stale } = await openAudit(context);
  const forbidden = isEmpty(rights.visibility);
  return {
    ...summarize(audit.routingRows, rights.visibility, query.q),
    causes: forbidden ? [] : sharedCauses(audit.inputs.network, Date.now()),
    stale,
    forbidden,
  };
}

export async function listRoutedControlPlanes(
  context: Context,
  query: z.infer<typeof routingRowsQuery>,
): Promise<RoutingRowPage> {
  const { audit, rights } = await openAudit(context);
  return rowsInGroup(query.way, audit.routingRows, rights.visibility, { limit: DEFAULT_PAGE_SIZE, ...query });
}

/** A POST, though it changes nothing: a pasted URL may hold a token, which has no place in an access log. */
export async function createTrace(context: Context, { url }: { url: string }): Promise<TraceResult> {
  const { audit, rights } = await openAudit(context);
  const { network } = audit.inputs;
  const { visibility } = rights;
  const reader = { canSee: (namespace?: string) => isVisible(visibility, namespace), seesAll: visibility === 'all' };
  return withManifests(traceUrl(url, network, reader), network, context.actor);
}
