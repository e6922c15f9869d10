import type { z } from 'zod';
import { proxyPath } from '@/lib/access/request';
import { checkRefusal } from '@/lib/endpoints/origins';
import type { UrlKind } from '@/lib/endpoints/urls';
import type { routingRowsQuery } from '@/lib/findings/api';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import { compareText, type Ref } from '@/lib/kube/object';
import { resolveRegistration } from '@/lib/operator/outdated';
import { permission } from '@/lib/rbac/permissions';
import type { RoutingOverview, RoutingResponse, RoutingRowPage } from '@/lib/routing/api';
import { sharedCauses } from '@/lib/routing/causes';
import { explainUrl } from '@/lib/routing/explain';
import { hop, type Trace } from '@/lib/routing/hop';
import { rowsInGroup, summarize } from '@/lib/routing/overview';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ProxyAddress } from '../access/certificate';
import type { Context } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';
import { openAudit } from '../findings/auditor';
import { withManifests } from './manifests';

export async function getRouting(
  { cluster, actor }: Context,
  address: ProxyAddress,
  ref: Ref,
): Promise<RoutingResponse> {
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
    proxyUrl: address.origin + proxyPath(ref),
    internal,
    external,
    join,
    registrations: mayListRegistrations ? registrations : null,
    causes: sharedCauses(network, Date.now()),
    checkRefusals: { internal: refusal(internal), external: refusal(external), join: refusal(join) },
    stale: cluster.watches.isStale,
  };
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
