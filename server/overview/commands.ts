import type { Overview } from '@/lib/api/responses';
import { isEmpty } from '@/lib/fleet/query';
import { summarizeFleet } from '@/lib/fleet/summary';
import { Tally } from '@/lib/fleet/tally';
import { controlPlanesOf } from '@/lib/fleet/usage';
import { operation } from '../http/operation';

export const getOverview = operation({
  async run({ runtime, caller }): Promise<Overview> {
    const [{ fleet, visibility }, tenants] = await Promise.all([
      runtime.cache.openFiltered(caller),
      runtime.tenants.list(caller),
    ]);
    // Parents come first, and only those that the caller may see, so nobody is counted under a name they may not know.
    const roots = new Map<string, string>();
    for (const { name, parent } of tenants) roots.set(name, (parent && roots.get(parent)) || name);
    const tally = visibility === 'all' ? fleet.tally : new Tally(controlPlanesOf(fleet, visibility));
    const summary = summarizeFleet(tally, (namespace) => roots.get(namespace) ?? namespace, Date.now());
    return {
      ...summary,
      tenants: summary.byTenant.items.map(({ name }) => name).filter((name) => roots.has(name)),
      forbidden: isEmpty(visibility),
    };
  },
});
