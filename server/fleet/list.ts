import { setImmediate } from 'node:timers/promises';
import type { z } from 'zod';
import type { Download } from '@/lib/contract/call';
import { toCsv } from '@/lib/files/csv';
import { badgeOf } from '@/lib/findings/badge';
import type {
  FilterValues,
  FilterValuesQuery,
  FleetPage,
  FleetQuery,
  FleetResponse,
  FleetRow,
  NamespaceList,
  namespaceQuery,
  Overview,
} from '@/lib/fleet/api';
import { isEmpty, isVisible, TYPES_OFFERED } from '@/lib/fleet/query';
import { rowOf } from '@/lib/fleet/row';
import { summarizeFleet } from '@/lib/fleet/tally';
import { countValues, VALUES_OF } from '@/lib/fleet/values';
import { NAME_LABEL } from '@/lib/kplane';
import { contentsPermission, kubeconfigPermission } from '@/lib/rbac/permissions';
import { frozenPathOf } from '@/lib/schemas/freeze';
import { CONTROLLERS_NAMESPACE, PIPELINES_NAMESPACE, STATE_NAMESPACE } from '@/lib/state';
import { inheritedDetail } from '@/lib/tenants/tree';
import type { Context, ReadContext } from '../cluster/cluster';
import { visibleTenants } from '../tenants/tenants';

const NAMESPACES_OFFERED = 50;
const FROZEN_NAMED = 20;

/** A tenant that the actor cannot see matches nothing, as one that does not exist. */
export async function queryFleet(opened: ReadContext, query: FleetQuery): Promise<FleetPage> {
  const { services, visibility } = opened;
  const { organisation, holds } = query;
  const reach =
    organisation && isVisible(visibility, organisation) ? services.tenants.watch.forest.reachOf(organisation) : [];
  const scope = organisation ? new Set(reach.filter((each) => isVisible(visibility, each))) : visibility;
  if (!holds) return services.table.query(query, scope);

  const mayLookInside = await whereInside(opened, query.namespace);
  const similar = new Set<string>();
  const page = services.table.query(query, scope, (row) => {
    if (!mayLookInside(row)) return undefined;
    if (similar.size < TYPES_OFFERED)
      for (const type of services.meter.typesLike(row, row.clusterPath, holds)) similar.add(type);
    return services.meter.holds(row, row.clusterPath, holds);
  });
  return page.total > 0 ? page : { ...page, holdsSimilar: [...similar].sort().slice(0, TYPES_OFFERED) };
}

/** What a control plane holds is unknown to those who may not look inside it. */
async function whereInside({ actor }: ReadContext, namespace?: string): Promise<(row: FleetRow) => boolean> {
  const places = await Promise.all(
    [contentsPermission, kubeconfigPermission].map((each) => actor.where(each, namespace)),
  );
  return (row) => places.some((place) => isVisible(place, row.namespace));
}

function organisationOf({ services, visibility }: ReadContext, { namespace }: FleetRow): string | undefined {
  const { forest } = services.tenants.watch;
  const top = forest.tenant(namespace) && forest.tree.organisationOf(namespace);
  return top && isVisible(visibility, top) ? top : undefined;
}

export async function listFilterValues(
  { cluster, actor }: Context,
  { field, containing, ...filter }: FilterValuesQuery,
): Promise<FilterValues> {
  const opened = await cluster.openList(actor, { filter: filter.namespace });
  const { items } = await queryFleet(opened, { ...filter, limit: Infinity });
  if (field === 'organisation') return countValues(items, (row) => [organisationOf(opened, row)], containing);
  if (field !== 'holds') return countValues(items, VALUES_OF[field], containing);
  const open = items.filter(await whereInside(opened, filter.namespace));
  return countValues(open, (row) => opened.services.meter.typesHeld(row, row.clusterPath), containing);
}

export async function listControlPlanes({ cluster, actor }: Context, query: FleetQuery): Promise<FleetResponse> {
  const opened = await cluster.openList(actor, { filter: query.namespace });
  const { services, visibility } = opened;
  const page = await queryFleet(opened, query);
  // It does not wait for the audit: a notice follows if a badge changes.
  const { audit } = services.auditor;
  const items = page.items.map((row) => ({
    ...row,
    ...services.usage.lastUseOf(row),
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
      .filter(
        (name) =>
          !name.startsWith('kube-') && ![STATE_NAMESPACE, CONTROLLERS_NAMESPACE, PIPELINES_NAMESPACE].includes(name),
      );
  const matching = (visibility === 'all' ? tenantNamespaces() : [...visibility])
    .filter((name) => name.includes(q.trim().toLowerCase()))
    .sort();
  return { items: matching.slice(0, NAMESPACES_OFFERED), total: matching.length };
}

export async function getOverview({ cluster, actor }: Context): Promise<Overview> {
  const opened = await cluster.openList(actor);
  const { fleet, visibility } = opened;
  const tenants = visibleTenants(opened);
  // Parents come first, and only those that the actor may see, so nobody is counted under a name they may not know.
  const roots = new Map<string, string>();
  for (const { name, parent } of tenants) roots.set(name, (parent && roots.get(parent)) || name);
  const summary = summarizeFleet(fleet.tally, (namespace) => roots.get(namespace) ?? namespace, Date.now());
  return {
    ...summary,
    tenants: summary.byTenant.items.map(({ name }) => name).filter((name) => roots.has(name)),
    frozen: frozenIn(opened),
    forbidden: isEmpty(visibility),
  };
}

/** It starts from the freezes, which are few, so that it needs no pass over the fleet. */
function frozenIn({ fleet, visibility, judge }: ReadContext): Overview['frozen'] {
  const frozen = judge((whole) =>
    [...whole.freezeRecords.values()]
      .flatMap((record) => whole.usersOfPath(frozenPathOf(record)))
      .filter((each) => isVisible(visibility, each.metadata.namespace) && whole.freezeOf(each)),
  );
  return { items: frozen.slice(0, FROZEN_NAMED).map((each) => rowOf(each, fleet)), total: frozen.length };
}

const ROWS_AT_ONCE = 500;
const DAY_MS = 86_400_000;

export async function exportControlPlanes({ cluster, actor }: Context, filter: FleetQuery): Promise<Download> {
  const opened = await cluster.openList(actor, { filter: filter.namespace });
  const { items } = await queryFleet(opened, { ...filter, limit: Infinity });
  return { fileName: 'control-planes.csv', text: piecesOf(columnsFor(opened), items) };
}

type Columns = Record<string, (row: FleetRow) => string | undefined>;

function columnsFor(opened: ReadContext): Columns {
  const { services } = opened;
  const { forest } = services.tenants.watch;
  const now = Date.now();
  const tenantOf = ({ namespace }: FleetRow): string | undefined => forest.tenant(namespace)?.name;
  return {
    name: (row) => row.name,
    tenant: (row) => row.namespace,
    organisation: (row) => organisationOf(opened, row),
    'cost centre': (row) => inheritedDetail(forest.tree, tenantOf(row), 'costCentre'),
    status: (row) => row.status,
    class: (row) => row.className,
    creator: (row) => row.createdBy,
    created: (row) => row.createdAt,
    'age in days': (row) => String(Math.max(0, Math.floor((now - Date.parse(row.createdAt)) / DAY_MS))),
    'last use'(row) {
      const { lastUsedAt, lastUseUnknown } = services.usage.lastUseOf(row);
      return lastUseUnknown ? 'unknown' : lastUsedAt;
    },
    expires: (row) => row.expiresAt,
    protected: (row) => String(row.protected),
    'cluster path': (row) => row.clusterPath,
    labels: (row) => VALUES_OF.label(row).join(' '),
    'last snapshot': (row) => row.lastSnapshotAt,
  };
}

async function* piecesOf(columns: Columns, rows: FleetRow[]): AsyncGenerator<string> {
  yield toCsv([Object.keys(columns)]);
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    yield toCsv(rows.slice(at, at + ROWS_AT_ONCE).map((row) => Object.values(columns).map((cell) => cell(row) ?? '')));
    await setImmediate();
  }
}
