import type { z } from 'zod';
import { badgeOf } from '@/lib/findings/badge';
import type { FleetPage, FleetQuery, FleetResponse, NamespaceList, namespaceQuery } from '@/lib/fleet/api';
import { isEmpty, isVisible } from '@/lib/fleet/query';
import { NAME_LABEL } from '@/lib/kplane';
import { STATE_NAMESPACE } from '@/lib/state';
import type { Context, ReadContext } from '../cluster/cluster';

const NAMESPACES_OFFERED = 50;

/** A tenant that the actor cannot see matches nothing, as one that does not exist. */
export function queryFleet({ services, visibility }: ReadContext, query: FleetQuery): FleetPage {
  const { organisation } = query;
  const reach =
    organisation && isVisible(visibility, organisation) ? services.tenants.watch.forest.reachOf(organisation) : [];
  const scope = organisation ? new Set(reach.filter((each) => isVisible(visibility, each))) : visibility;
  return services.table.query(query, scope);
}

export async function listControlPlanes({ cluster, actor }: Context, query: FleetQuery): Promise<FleetResponse> {
  const opened = await cluster.openList(actor, { filter: query.namespace });
  const { services, visibility } = opened;
  const page = queryFleet(opened, query);
  // It does not wait for the audit: a notice follows if a badge changes.
  const { audit } = services.auditor;
  const items = page.items.map((row) => ({
    ...row,
    lastUsedAt: services.usage.of(row, row.clusterPath).lastUsedAt,
    findings: badgeOf(audit.findingsOf(row)),
  }));
  return { ...page, items, stale: cluster.watches.isStale, forbidden: isEmpty(visibility) };
}

export function listControlPlanesIn(
  context: Context,
  place: { namespace: string },
  query: FleetQuery,
): Promise<FleetResponse> {
  return listControlPlanes(context, { ...query, ...place });
}

/** The first few namespaces that match, among those where the actor has a verb on control planes. */
export async function listNamespaces(
  { cluster, actor }: Context,
  { verb, q = '' }: z.infer<typeof namespaceQuery>,
): Promise<NamespaceList> {
  const { fleet, visibility } = await cluster.openList(actor, { verb });
  const tenantNamespaces = (): string[] =>
    [...fleet.namespaces.values()]
      .filter(({ metadata }) => !metadata.deletionTimestamp && !metadata.labels?.[NAME_LABEL])
      .map(({ metadata }) => metadata.name)
      .filter((name) => !name.startsWith('kube-') && name !== STATE_NAMESPACE);
  const matching = (visibility === 'all' ? tenantNamespaces() : [...visibility])
    .filter((name) => name.includes(q.trim().toLowerCase()))
    .sort();
  return { items: matching.slice(0, NAMESPACES_OFFERED), total: matching.length };
}
