import { compareText } from '../kube/object';
import type { Breakdown, FleetSummary, Health } from './api';
import { addHealth, noHealth, totalOf, type Tally } from './tally';

const DAY_MS = 86_400_000;
export const GROWTH_DAYS = 30;
const SHARES_SHOWN = 8;

/** `tenantOf` gives the tenant under which a namespace is counted. */
export function summarizeFleet(tally: Tally, tenantOf: (namespace: string) => string, now: number): FleetSummary {
  const counts = [...tally.byClass.values()].reduce(addHealth, noHealth());
  const byTenant = new Map<string, Health>();
  for (const [namespace, health] of tally.byNamespace) {
    const tenant = tenantOf(namespace);
    byTenant.set(tenant, addHealth(byTenant.get(tenant) ?? noHealth(), health));
  }
  return {
    total: totalOf(counts),
    counts,
    growth: growthOf(tally, totalOf(counts), now),
    byTenant: breakDown(byTenant),
    byClass: breakDown(tally.byClass),
  };
}

function growthOf({ byDay }: Tally, today: number, now: number): FleetSummary['growth'] {
  const dayOf = (age: number): string => new Date(now - age * DAY_MS).toISOString().slice(0, 10);
  let total = today;
  return Array.from({ length: GROWTH_DAYS }, (_, age) => {
    const point = { day: dayOf(age), total };
    total -= totalOf(byDay.get(point.day) ?? noHealth());
    return point;
  }).reverse();
}

function breakDown(groups: Map<string, Health>): Breakdown {
  const shares = [...groups]
    .map(([name, health]) => ({ name, total: totalOf(health), ready: health.ready }))
    .sort((a, b) => b.total - a.total || compareText(a.name, b.name));
  return { items: shares.slice(0, SHARES_SHOWN), groups: shares.length };
}
