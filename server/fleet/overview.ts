import type { Overview } from '@/lib/fleet/api';
import { isEmpty } from '@/lib/fleet/query';
import { summarizeFleet } from '@/lib/fleet/summary';
import type { Context } from '../cluster/cluster';
import { visibleTenants } from '../tenants/tenants';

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
    forbidden: isEmpty(visibility),
  };
}
