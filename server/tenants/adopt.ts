import { AppError } from '@/lib/errors';
import type { NamespaceList } from '@/lib/fleet/api';
import { NAME_LABEL } from '@/lib/kplane';
import type { Ref } from '@/lib/kube/object';
import { NAMESPACES, ROLE_BINDINGS, ROLES } from '@/lib/kube/resources';
import { hash8 } from '@/lib/names/parts';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { bindsIdentity } from '@/lib/rbac/subjects';
import type { Written } from '@/lib/schemas/replies';
import type { AdoptionPreview } from '@/lib/tenants/api';
import { adoptionEffects } from '@/lib/tenants/effects';
import { placementEvents } from '@/lib/tenants/events';
import { hasItsCopies } from '@/lib/tenants/inherit';
import { tenantPermission } from '@/lib/tenants/kinds';
import {
  adoptionManifest,
  adoptionQuota,
  previewAdoption,
  refuseReserved,
  refuseUnadoptable,
  reservedReason,
  rightToLeave,
} from '@/lib/tenants/placement';
import { checkQuota, emptyShareWarnings } from '@/lib/tenants/quota';
import { isUnrecorded } from '@/lib/tenants/rebuild';
import type { AdoptRequest } from '@/lib/tenants/requests';
import { memberRoleOf } from '@/lib/tenants/subjects';
import type { Tree } from '@/lib/tenants/tree';
import { writeRolesOfMove } from '@/lib/tenants/write-roles';
import type { Context } from '../cluster/cluster';
import { isKubeError } from '../kube/errors';
import { checkClassesOfMove } from './allowed-classes';
import {
  eventually,
  isEnforced,
  openTree,
  refuseDeclared,
  requireParent,
  requireRightToJoin,
  requireRoom,
  requireWebhook,
  type TreeContext,
} from './change';
import { quotaDenial } from './edit';
import { unlinkedRefusal } from './tree-writer';

type Adoption = Planned<Written<AdoptionPreview>>;

/** Brings a namespace into the tree, moves a tenant, or without a parent makes either an organisation. */
export async function adoptTenant(
  context: Context,
  { name }: Ref,
  request: AdoptRequest,
  query: PlanQuery,
): Promise<Adoption> {
  const parent = request.parent ?? undefined;
  // Both before anything is looked up, so that a refusal says nothing of what exists.
  const opened = await openTree(context, tenantPermission('update', name));
  await requireRightToJoin(context, parent);
  refuseDeclared(opened.forest, name, 'place');
  const dryRun = request.dryRun || query.dryRun;
  const { actor, fleet, forest, writer } = opened;
  const reader = { tenant: name, visibility: await actor.visibility('list', name) };

  let preview: Adoption | undefined;
  async function adopt(stored: Tree): Promise<Tree> {
    const before = await withoutEarlier(opened, stored, name);
    await writer.requireLinked([...before.line(name), ...before.line(parent)]);
    const after = await place(opened, before, name, request);
    await refuseEscalation(opened, before, after, name);
    requireWebhook(opened, 'parent', (gap) => writeRolesOfMove(forest, gap, [before, after], name));
    const lists = previewAdoption(forest, before, after, name);
    const { quota } = after.get(name) ?? {};
    const warnings = before.get(name)?.quota === undefined ? emptyShareWarnings(request.quota, quota) : [];
    warnings.push(...(await checkClassesOfMove(opened, before, after, name)));
    preview = {
      ...lists,
      quota: quota ?? null,
      warnings,
      fingerprint: hash8(JSON.stringify(lists)),
      manifest: adoptionManifest(forest, after, name),
      plan: confirmPlan(adoptionEffects(forest, fleet, [before, after], reader), query),
    };
    if (request.fingerprint && request.fingerprint !== preview.fingerprint) {
      const message = 'The objects have changed since the preview, so nothing was done. Review them again.';
      throw new AppError('Conflict', message, { field: 'fingerprint' });
    }
    return after;
  }
  const committed = await writer.change([parent, name], adopt, { dryRun });

  if (!dryRun) {
    actor.record(...placementEvents(committed.before.get(name), { name, parent }));
    await eventually(opened, () => hasItsCopies(forest, name) && isEnforced(forest, name));
  }
  return preview as Adoption;
}

/** Adopting a namespace that awaits a relink would give it a new place and quota, so only a platform admin may. */
async function withoutEarlier({ actor, forest, writer }: TreeContext, tree: Tree, name: string): Promise<Tree> {
  if (!isUnrecorded(forest, tree, name) && !(await writer.isUnlinked(tree.get(name)))) return tree;
  if (!(await actor.isPlatformAdmin())) throw unlinkedRefusal();
  return tree.without(name);
}

async function place(opened: TreeContext, tree: Tree, name: string, request: AdoptRequest): Promise<Tree> {
  const { actor, fleet, forest } = opened;
  const parent = request.parent ?? undefined;
  const old = tree.get(name);
  const leaving = rightToLeave(tree, name, parent);
  if (leaving) await actor.require(leaving, { now: true });

  refuseReserved(name, fleet.naming.prefix);
  const namespace = (await opened.read(NAMESPACES, { name }))?.metadata;
  if (!namespace?.uid) throw new AppError('NotFound', `There is no namespace ${name}.`, { field: 'name' });
  const { uid } = namespace;
  refuseUnadoptable(forest, tree, namespace, parent);
  if (parent) requireParent(opened, tree, parent);
  // A namespace made a moment ago may not be in the cache that the preview is made from.
  const isCached = (each: string, id?: string): boolean => forest.namespaces.get({ name: each })?.metadata.uid === id;
  if (!(await eventually(opened, () => isCached(name, uid) && (!parent || isCached(parent, tree.get(parent)?.uid)))))
    throw new AppError('Unavailable', 'What Planedeck knows of namespaces is stale. Try again in a moment.');

  const usedIn = await opened.tenants.usedIn(name, parent);
  const quota = adoptionQuota(tree, name, parent, request.quota, usedIn);
  // Whoever may create organisations must not get round the right to set quotas by adopting their own again.
  if (old?.quota !== undefined && quota !== old.quota && !(await actor.can(tenantPermission('update', parent))))
    throw new AppError('Forbidden', quotaDenial(parent), { field: 'quota' });
  const next = tree.with({ ...(old ?? { name, uid, adopted: true }), parent, quota, declared: undefined });
  await requireRoom(opened, tree, next, name);
  checkQuota(tree, next, name, usedIn);
  return next;
}

/**
 * An owner who is, say, cluster-admin in a namespace of their own could otherwise become that here by adopting this
 * one. So the API server judges each binding above that names the actor, as if they were making it here themselves.
 * One that would not be copied counts too: its holder could change that afterwards.
 */
async function refuseEscalation(
  { actor, forest }: TreeContext,
  before: Tree,
  after: Tree,
  name: string,
): Promise<void> {
  if (!forest.options.inheritRbac) return;
  const held = new Set(forest.lineOf(name, before));
  const metadata = { namespace: name, name: `planedeck-preview-${hash8(name)}` };
  const bindings = forest
    .lineOf(name, after)
    .flatMap((each) => (held.has(each) ? [] : forest.bindingsIn(each)))
    .filter((each) => !memberRoleOf(each) && !forest.isCopy(each) && bindsIdentity(each, actor.identity));
  for (const { roleRef, metadata: origin } of bindings) {
    const { rules } = forest.roles.get({ namespace: origin.namespace, name: roleRef.name }) ?? {};
    try {
      if (roleRef.kind === 'Role') await actor.client.create(ROLES, { metadata, rules }, { dryRun: true });
      else await actor.client.create(ROLE_BINDINGS, { metadata, roleRef }, { dryRun: true });
    } catch (error) {
      if (!isKubeError(error, 403, 404)) throw error;
      const role = `${roleRef.kind} ${roleRef.name}`;
      const message = `This could give you the ${role} in ${name}, which you may not grant there yourself.`;
      throw new AppError('Forbidden', message, { field: 'parent' });
    }
  }
}

const OFFERED = 50;

/** Namespaces that the actor can see, which are neither tenants nor the platform's own. */
export async function listAdoptable({ cluster, actor }: Context, { q = '' }: { q?: string }): Promise<NamespaceList> {
  const { services, fleet } = await cluster.openList(actor);
  const forest = services.tenants.forest();
  const names = [...fleet.namespaces.values()]
    .filter(({ metadata }) => !metadata.deletionTimestamp && !metadata.labels?.[NAME_LABEL])
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.includes(q.trim().toLowerCase()) && !reservedReason(name, fleet.naming.prefix))
    .filter((name) => !forest.has(name) && !forest.tree.get(name) && !isUnrecorded(forest, forest.tree, name));
  return { items: names.sort().slice(0, OFFERED), total: names.length };
}
