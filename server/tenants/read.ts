import { isVisible } from '@/lib/fleet/query';
import { compareText, type Ref } from '@/lib/kube/object';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { permission, PLATFORM_ADMIN, type Permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { allowedClassesOf } from '@/lib/tenants/allowed-classes';
import type { TenantDetail, TenantList, TenantRow } from '@/lib/tenants/api';
import type { Forest } from '@/lib/tenants/forest';
import { inheritanceOf } from '@/lib/tenants/inherit';
import { tenantPermission } from '@/lib/tenants/kinds';
import { faultOf, ORGANISATIONS } from '@/lib/tenants/organisation';
import { matcherFor } from '@/lib/tenants/outline';
import { hncRefusal, rightToLeave } from '@/lib/tenants/placement';
import { sharesOf } from '@/lib/tenants/quota';
import type { TenantsQuery } from '@/lib/tenants/requests';
import { rowsAround, tenantRows } from '@/lib/tenants/rows';
import { inheritedDetail } from '@/lib/tenants/tree';
import type { Context, ReadContext } from '../cluster/cluster';
import { readOnlyRefusal } from '../kube/client';
import { classesDenial } from './allowed-classes';
import { declaredDenial, isEnforced, noSuchTenant } from './change';
import { isInvited, selfServiceDenial } from './create';
import { quotaDenial } from './edit';

export async function listTenants({ cluster, actor }: Context, { q = '', limit }: TenantsQuery): Promise<TenantList> {
  const opened = await cluster.openList(actor);
  const forest = opened.services.tenants.forest();
  const items = tenantRows(forest, opened.fleet, opened.visibility).filter(matcherFor(q));
  const denial = await cluster.writeDenial(actor, tenantPermission('create'));
  const createOrganisation = denial && isInvited(opened) ? await selfServiceDenial(opened) : denial;
  return {
    items: items.slice(0, limit),
    total: items.length,
    deleting: await deletingFor(opened, forest),
    stalled: (await actor.can(permission('list', ORGANISATIONS))) ? stalledIn(forest) : [],
    denied: { createOrganisation, export: await actor.denial(PLATFORM_ADMIN) },
  };
}

const DELETIONS_SHOWN = 20;
const STALLED_SHOWN = 20;

function stalledIn({ organisations }: Forest): TenantList['stalled'] {
  return [...organisations.values()]
    .map((organisation) => ({ name: organisation.metadata.name, message: faultOf(organisation) ?? '' }))
    .filter(({ message }) => message)
    .slice(0, STALLED_SHOWN);
}

/** Tenants whose namespace is terminating, the oldest first. By then only a parent's members have any rights. */
async function deletingFor({ services, visibility }: ReadContext, forest: Forest): Promise<TenantList['deleting']> {
  const deleting = [...forest.tree.former, ...forest.tree.entries].flatMap(({ name, uid, parent }) => {
    const since = forest.namespaces.get({ name })?.metadata.deletionTimestamp;
    const seen = parent && isVisible(visibility, parent) && forest.tenant(parent) ? parent : undefined;
    return since && forest.isLiving({ name, uid }) && (seen || isVisible(visibility, name))
      ? { name, parent: seen, since }
      : [];
  });
  const shown = deleting.sort((a, b) => compareText(a.since, b.since)).slice(0, DELETIONS_SHOWN);
  return Promise.all(shown.map(async (each) => ({ ...each, waitsFor: await services.tenants.obstaclesTo(each.name) })));
}

export async function getTenant(context: Context, { name }: Ref): Promise<TenantDetail> {
  const { cluster, actor } = context;
  await actor.require(permission('list', CONTROL_PLANES, { namespace: name }));
  const { services, fleet, visibility } = await cluster.openList(actor, { named: name });
  const forest = services.tenants.forest();
  const rows = rowsAround(forest, fleet, visibility, name);
  const byName = new Map(rows.map((row) => [row.name, row]));
  const row = byName.get(name);
  if (!row) throw noSuchTenant(forest, name);

  const ancestors: string[] = [];
  for (let above = row.parent; above; above = byName.get(above)?.parent) ancestors.unshift(above);
  const inside = new Set<string | undefined>([name]);
  const projects = rows.filter((each) => inside.has(each.parent) && inside.add(each.name));
  const { adopted = false, details, parent, allowedClasses } = forest.tenant(name) ?? {};
  const inProjects = projects.reduce((sum, each) => sum + (each.parent === name ? each.controlPlanes : 0), 0);
  return {
    ...row,
    uid: forest.namespaces.get({ name })?.metadata.uid ?? '',
    adopted,
    ...details,
    inherited: {
      contact: inheritedDetail(forest.tree, parent, 'contact'),
      costCentre: inheritedDetail(forest.tree, parent, 'costCentre'),
    },
    declaredBy: await declarerOf(context, forest, name),
    ancestors,
    projects,
    own: row.controlPlanes - inProjects,
    shares: row.quota === null ? 0 : sharesOf(forest.tree, name),
    quotaEnforced: row.quota === null || isEnforced(forest, name),
    allowedClasses: {
      own: allowedClasses ?? null,
      inherited: allowedClassesOf(forest.tree, parent) ?? null,
      effective: fleet.allowedClassesIn(name) ?? null,
    },
    objects: await objectsOf(context, forest, name),
    denied: await denials(context, forest, row),
  };
}

/** A fault may name another organisation, so only those who may read the object are told it. */
async function declarerOf({ actor }: Context, forest: Forest, name: string): Promise<TenantDetail['declaredBy']> {
  const { organisation } = forest.declarationOf(name) ?? {};
  if (!organisation) return undefined;
  const { metadata } = organisation;
  const fault = faultOf(organisation);
  const mayRead = await actor.can(permission('get', ORGANISATIONS, metadata));
  return { name: metadata.name, fault: fault && (mayRead ? fault : 'A platform admin can see why.') };
}

/** An ancestor's object that does not come down is listed only for those who could read it there. */
async function objectsOf({ actor }: Context, forest: Forest, name: string): Promise<TenantDetail['objects']> {
  const mayRead = (namespace: string): Promise<boolean> => actor.can(permission('list', ROLE_BINDINGS, { namespace }));
  if (!(await mayRead(name))) return null;
  const { verdicts } = inheritanceOf(forest, name);
  const shown = await Promise.all(
    verdicts.map(({ action, source }) => action !== 'keep' || !source || mayRead(source)),
  );
  return verdicts.filter((_, index) => shown[index]);
}

async function denials(
  { cluster, actor }: Context,
  forest: Forest,
  { name, hnc }: TenantRow,
): Promise<TenantDetail['denied']> {
  const entry = forest.tenant(name);
  const frozen = cluster.writeRefusal?.message;
  const fixed = frozen ?? (entry ? undefined : hncRefusal(name, 'name').message);
  const placed = fixed ?? declaredDenial(forest, name, 'place');
  const lacks = async (wanted: Permission | undefined, message: string): Promise<string | null> =>
    wanted && !(await actor.can(wanted)) ? message : null;
  const updating = fixed ?? (await actor.denial(tenantPermission('update', name)));
  const leaving = rightToLeave(forest.tree, name, entry?.parent);
  return {
    createControlPlane: frozen ?? (await actor.denial(permission('create', CONTROL_PLANES, { namespace: name }))),
    createProject: fixed ?? (await actor.denial(tenantPermission('create', name))) ?? updating,
    quota:
      fixed ??
      declaredDenial(forest, name, 'quota') ??
      (await lacks(tenantPermission('update', entry?.parent), quotaDenial(entry?.parent))),
    allowedClasses:
      fixed ??
      declaredDenial(forest, name, 'allowedClasses') ??
      (await lacks(tenantPermission('update', entry?.parent), classesDenial(entry?.parent))),
    move:
      placed ??
      (hnc && hncRefusal(name, 'name').message) ??
      updating ??
      (await lacks(
        leaving,
        'Ask an owner of the parent to do this. You need the permission "update" on tenants.planedeck.dev in the parent.',
      )),
    members: !actor.client.canWrite
      ? readOnlyRefusal().message
      : await actor.denial(permission('create', ROLE_BINDINGS, { namespace: name })),
    delete: placed ?? (await actor.denial(tenantPermission('delete', name))),
    release: placed ?? (await actor.denial(tenantPermission('update'))),
    details: fixed ?? declaredDenial(forest, name, 'details') ?? updating,
  };
}
