import type { Overview } from '@/lib/api/responses';
import { summarizeFleet } from '@/lib/fleet/summary';
import { operation } from '../http/operation';

export const getOverview = operation({
  async run({ runtime, caller }): Promise<Overview> {
    const [{ items, forbidden }, tenants] = await Promise.all([
      runtime.cache.page(caller, { limit: Infinity }),
      runtime.tenants.list(caller),
    ]);
    // Parents come first, and only those that the caller may see, so nobody is counted under a name they may not know.
    const roots = new Map<string, string>();
    for (const { name, parent } of tenants) roots.set(name, (parent && roots.get(parent)) || name);
    const summary = summarizeFleet(items, (namespace) => roots.get(namespace) ?? namespace, Date.now());
    return {
      ...summary,
      tenants: summary.byTenant.items.map(({ name }) => name).filter((name) => roots.has(name)),
      forbidden,
    };
  },
});
