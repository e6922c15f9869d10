import { setImmediate } from 'node:timers/promises';
import type { Download } from '@/lib/contract/call';
import { toCsv } from '@/lib/files/csv';
import type { FleetQuery, FleetRow } from '@/lib/fleet/api';
import { isVisible } from '@/lib/fleet/query';
import { inheritedDetail } from '@/lib/tenants/details';
import type { Context, ReadContext } from '../cluster/cluster';
import { queryFleet } from './list';

const ROWS_AT_ONCE = 500;
const DAY_MS = 86_400_000;

export async function exportControlPlanes({ cluster, actor }: Context, filter: FleetQuery): Promise<Download> {
  const opened = await cluster.openList(actor, { filter: filter.namespace });
  const { items } = queryFleet(opened, { ...filter, limit: Infinity });
  return { fileName: 'control-planes.csv', text: piecesOf(columnsFor(opened), items) };
}

type Columns = Record<string, (row: FleetRow) => string | undefined>;

function columnsFor({ services, visibility }: ReadContext): Columns {
  const { forest } = services.tenants.watch;
  const now = Date.now();
  const tenantOf = ({ namespace }: FleetRow): string | undefined => forest.tenant(namespace)?.name;
  return {
    name: (row) => row.name,
    tenant: (row) => row.namespace,
    organisation(row) {
      const top = tenantOf(row) && forest.tree.organisationOf(row.namespace);
      return top && isVisible(visibility, top) ? top : undefined;
    },
    'cost centre': (row) => inheritedDetail(forest.tree, tenantOf(row), 'costCentre'),
    status: (row) => row.status,
    class: (row) => row.className,
    creator: (row) => row.createdBy,
    created: (row) => row.createdAt,
    'age in days': (row) => String(Math.max(0, Math.floor((now - Date.parse(row.createdAt)) / DAY_MS))),
    'last use': (row) => services.usage.of(row, row.clusterPath).lastUsedAt,
    expires: (row) => row.expiresAt,
    protected: (row) => String(row.protected),
    'cluster path': (row) => row.clusterPath,
    labels: ({ labels = {} }) =>
      Object.entries(labels)
        .map((pair) => pair.join('='))
        .join(' '),
  };
}

async function* piecesOf(columns: Columns, rows: FleetRow[]): AsyncGenerator<string> {
  yield toCsv([Object.keys(columns)]);
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    yield toCsv(rows.slice(at, at + ROWS_AT_ONCE).map((row) => Object.values(columns).map((cell) => cell(row) ?? '')));
    await setImmediate();
  }
}
