import type { Ref } from '@/lib/kube/object';
import type { Details } from '@/lib/tenants/api';
import { DETAIL_KEYS, DETAIL_NAMES, detailsOf } from '@/lib/tenants/details';
import { tenantPermission } from '@/lib/tenants/kinds';
import type { Context } from '../cluster/cluster';
import { openTree, refuseDeclared, requireTenant, type OpenedTree } from './change';

export async function setDetails(context: Context, { name }: Ref, details: Details): Promise<Details> {
  const opened = await openTree(context, tenantPermission('update', name));
  refuseDeclared(opened.forest, name, 'details');
  return changeDetails(opened, name, details);
}

/** A field that is undefined stays as it is, and an empty one is removed. */
export async function changeDetails(opened: OpenedTree, name: string, given: Details): Promise<Details> {
  const { ledger, actor } = opened;
  // An older replica would drop what it does not know from the record that it shares.
  await ledger.split();
  const { before, tree } = await ledger.change([name], async (stored) => {
    await ledger.requireLinked([stored.get(name)]);
    const entry = requireTenant(opened, stored, name);
    const merged = Object.fromEntries(DETAIL_KEYS.map((key) => [key, given[key] ?? entry.details?.[key]]));
    return stored.with({ ...entry, details: detailsOf(merged) });
  });
  const [old = {}, details = {}] = [before.get(name)?.details, tree.get(name)?.details];
  const changes = DETAIL_KEYS.filter((key) => details[key] !== old[key]).map((key) =>
    details[key] ? `set the ${DETAIL_NAMES[key]} to ${details[key]}` : `removed the ${DETAIL_NAMES[key]}`,
  );
  if (changes.length > 0) actor.record({ namespace: name, action: changes.join(', ') });
  return details;
}
