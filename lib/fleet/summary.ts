import { compareText } from '../kube/object';
import type { FleetRow, Status } from './row';

const DAY_MS = 86_400_000;
export const GROWTH_DAYS = 30;
const SHARES_SHOWN = 8;

export interface Share {
  /** Empty for control planes without a class. */
  name: string;
  total: number;
  ready: number;
}

export interface Breakdown {
  /** The largest few. */
  items: Share[];
  groups: number;
}

export interface FleetSummary {
  total: number;
  counts: Record<Status, number>;
  /** For each day in UTC, how many of today's control planes existed by its end. Deleted ones leave no trace. */
  growth: { day: string; total: number }[];
  byTenant: Breakdown;
  byClass: Breakdown;
}

/** `tenantOf` gives the tenant under which a namespace is counted. */
export function summarizeFleet(rows: FleetRow[], tenantOf: (namespace: string) => string, now: number): FleetSummary {
  const counts = { failing: 0, deleting: 0, pending: 0, ready: 0 };
  for (const { status } of rows) counts[status]++;
  return {
    total: rows.length,
    counts,
    growth: growthOf(rows, now),
    byTenant: breakDown(rows, ({ namespace }) => tenantOf(namespace)),
    byClass: breakDown(rows, ({ className = '' }) => className),
  };
}

function growthOf(rows: FleetRow[], now: number): FleetSummary['growth'] {
  const dayOf = (age: number): string => new Date(now - age * DAY_MS).toISOString().slice(0, 10);
  const created = sharesOf(rows, ({ createdAt }) => createdAt.slice(0, 10));
  let total = rows.length;
  return Array.from({ length: GROWTH_DAYS }, (_, age) => {
    const point = { day: dayOf(age), total };
    total -= created.get(point.day)?.total ?? 0;
    return point;
  }).reverse();
}

function breakDown(rows: FleetRow[], nameOf: (row: FleetRow) => string): Breakdown {
  const shares = [...sharesOf(rows, nameOf).values()].sort((a, b) => b.total - a.total || compareText(a.name, b.name));
  return { items: shares.slice(0, SHARES_SHOWN), groups: shares.length };
}

function sharesOf(rows: FleetRow[], nameOf: (row: FleetRow) => string): Map<string, Share> {
  const shares = new Map<string, Share>();
  for (const row of rows) {
    const name = nameOf(row);
    const share = shares.get(name) ?? { name, total: 0, ready: 0 };
    share.total++;
    if (row.ready) share.ready++;
    shares.set(name, share);
  }
  return shares;
}
