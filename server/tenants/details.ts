import type { Ref } from '@/lib/kube/object';
import type { Details } from '@/lib/tenants/api';
import { DETAIL_KEYS, detailsOf } from '@/lib/tenants/details';
import { detailEvents } from '@/lib/tenants/events';
import { tenantPermission } from '@/lib/tenants/kinds';
import type { Context } from '../cluster/cluster';
import { openTree, refuseDeclared, requireTenant } from './change';

/** A field that is undefined stays as it is, and an empty one is removed. */
export async function setDetails(context: Context, { name }: Ref, given: Details): Promise<Details> {
  const opened = await openTree(context, tenantPermission('update', name));
  const { writer, actor } = opened;
  refuseDeclared(opened.forest, name, 'details');
  const { before, tree } = await writer.change([name], async (stored) => {
    await writer.requireLinked([stored.get(name)]);
    const entry = requireTenant(opened, stored, name);
    const merged = Object.fromEntries(DETAIL_KEYS.map((key) => [key, given[key] ?? entry.details?.[key]]));
    return stored.with({ ...entry, details: detailsOf(merged) });
  });
  const details = tree.get(name)?.details ?? {};
  actor.record(...detailEvents(name, before.get(name)?.details, details));
  return details;
}
