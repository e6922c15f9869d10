import type { RoleBinding } from '@/lib/kube/core';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { copyBinding } from '@/lib/tenants/copies';
import { byOrganisation, tenantRecord } from '@/lib/tenants/record';
import { Tree, type Entry } from '@/lib/tenants/tree';
import type { Seeding } from './scenario';

/** Makes the namespaces, their tree and their members. The copies are made too, so that access is there from the start. */
export async function seedTenants(
  { add, client }: Seeding,
  tenants: Omit<Entry, 'uid'>[],
  members: RoleBinding[],
): Promise<void> {
  const entries: Entry[] = [];
  for (const tenant of tenants) {
    const { name } = tenant;
    await add(NAMESPACES, { metadata: { name } });
    entries.push({ ...tenant, uid: (await client.get(NAMESPACES, { name }))?.metadata.uid ?? '' });
  }
  const tree = new Tree(entries);
  for (const [name, part] of byOrganisation(tree)) await add(CONFIG_MAPS, tenantRecord(name, { tree: part }));
  for (const binding of members) {
    await add(ROLE_BINDINGS, binding);
    for (const { name } of tree.subtree(binding.metadata.namespace ?? '').slice(1))
      await add(ROLE_BINDINGS, copyBinding(binding, name));
  }
}
