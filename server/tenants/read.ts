import { AppError } from '@/lib/errors';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { permission, type Permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { rightToLeave } from '@/lib/tenants/adoption';
import type { TenantDetail, TenantList, TenantRow } from '@/lib/tenants/api';
import type { Forest } from '@/lib/tenants/forest';
import { inheritanceOf } from '@/lib/tenants/inherit';
import { tenantPermission } from '@/lib/tenants/kinds';
import { sharesOf } from '@/lib/tenants/quota';
import { tenantParams, tenantsQuery } from '@/lib/tenants/requests';
import { rowsAround } from '@/lib/tenants/rows';
import { operation, type Context } from '../http/operation';
import { readOnlyRefusal, writeDenial, writeRefusal } from '../writes';
import { hncRefusal, isEnforced } from './change';
import { quotaDenial } from './quota';

export const listTenants = operation({
  query: tenantsQuery,
  async run(context): Promise<TenantList> {
    const { runtime, caller, query } = context;
    const items = await runtime.tenants.list(caller, query);
    const createOrganisation = await writeDenial(context, tenantPermission('create'));
    return { items: items.slice(0, query.limit), total: items.length, denied: { createOrganisation } };
  },
});

export const getTenant = operation({
  params: tenantParams,
  async run(context): Promise<TenantDetail> {
    const { runtime, caller } = context;
    const { name } = context.params;
    const { forest, fleet } = await runtime.tenants.open(
      caller,
      permission('list', CONTROL_PLANES, { namespace: name }),
    );
    const rows = rowsAround(forest, fleet, await caller.visibility('list', name), name);
    const byName = new Map(rows.map((row) => [row.name, row]));
    const row = byName.get(name);
    if (!row) throw new AppError('NotFound', `There is no tenant ${name}.`);

    const ancestors: string[] = [];
    for (let above = row.parent; above; above = byName.get(above)?.parent) ancestors.unshift(above);
    const inside = new Set<string | undefined>([name]);
    const projects = rows.filter((each) => inside.has(each.parent) && inside.add(each.name));
    const inProjects = projects.reduce((sum, each) => sum + (each.parent === name ? each.controlPlanes : 0), 0);
    return {
      ...row,
      uid: forest.namespaces.get({ name })?.metadata.uid ?? '',
      adopted: forest.tenant(name)?.adopted ?? false,
      ancestors,
      projects,
      own: row.controlPlanes - inProjects,
      shares: row.quota === null ? 0 : sharesOf(forest.tree, name),
      quotaEnforced: row.quota === null || isEnforced(forest, name),
      objects: await objectsOf(context, forest, name),
      denied: await denials(context, forest, row),
    };
  },
});

/** An ancestor's object that does not come down is listed only for those who could read it there. */
async function objectsOf({ caller }: Context, forest: Forest, name: string): Promise<TenantDetail['objects']> {
  const mayRead = (namespace: string): Promise<boolean> => caller.can(permission('list', ROLE_BINDINGS, { namespace }));
  if (!(await mayRead(name))) return null;
  const { verdicts } = inheritanceOf(forest, name);
  const shown = await Promise.all(
    verdicts.map(({ action, source }) => action !== 'keep' || !source || mayRead(source)),
  );
  return verdicts.filter((_, index) => shown[index]);
}

async function denials(
  { runtime, caller }: Context,
  forest: Forest,
  { name, hnc }: TenantRow,
): Promise<TenantDetail['denied']> {
  const entry = forest.tenant(name);
  const frozen = writeRefusal(runtime)?.message;
  const fixed = frozen ?? (entry ? undefined : hncRefusal(name, 'name').message);
  const lacks = async (wanted: Permission | undefined, message: string): Promise<string | null> =>
    wanted && !(await caller.can(wanted)) ? message : null;
  const leaving = rightToLeave(forest.tree, name, entry?.parent);
  return {
    createControlPlane: frozen ?? (await caller.denial(permission('create', CONTROL_PLANES, { namespace: name }))),
    createProject:
      fixed ??
      (await caller.denial(tenantPermission('create', name))) ??
      (await caller.denial(tenantPermission('update', name))),
    quota: fixed ?? (await lacks(tenantPermission('update', entry?.parent), quotaDenial(entry?.parent))),
    move:
      fixed ??
      (hnc && hncRefusal(name, 'name').message) ??
      (await caller.denial(tenantPermission('update', name))) ??
      (await lacks(leaving, 'You need the permission "update" on tenants.planedeck.dev in the parent.')),
    members: runtime.config.readOnly
      ? readOnlyRefusal().message
      : await caller.denial(permission('create', ROLE_BINDINGS, { namespace: name })),
    delete: fixed ?? (await caller.denial(tenantPermission('delete', name))),
    release: fixed ?? (await caller.denial(tenantPermission('update'))),
  };
}
