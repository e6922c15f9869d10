import { AppError } from '@/lib/errors';
import { describeRetained } from '@/lib/findings/retained';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES, SECRETS, type Resource } from '@/lib/kube/resources';
import { plural } from '@/lib/numbers';
import type { Planned } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { kubeconfigPermission, permission } from '@/lib/rbac/permissions';
import { BLUEPRINTS } from '@/lib/schemas/kinds';
import { isSnapshot } from '@/lib/snapshots/journal';
import { homeOf, snapshotView } from '@/lib/snapshots/views';
import type { TenantDeletion } from '@/lib/tenants/api';
import { deletionEffects, type Remains } from '@/lib/tenants/effects';
import { tenantPermission } from '@/lib/tenants/kinds';
import type { DeleteTenantQuery } from '@/lib/tenants/requests';
import type { Entry, Tree } from '@/lib/tenants/tree';
import type { Context } from '../cluster/cluster';
import { ignoring } from '../kube/errors';
import { eventually, forReader, isEnforced, openTree, refuseDeclared, requireTenant, type TreeContext } from './change';
import type { Committed } from './tree-writer';

/** Deletes an empty tenant with its namespace. With `keepNamespace` it only leaves the tree, and need not be empty. */
export async function deleteTenant(
  context: Context,
  { name }: Ref,
  query: DeleteTenantQuery,
): Promise<Planned<TenantDeletion>> {
  const { actor } = context;
  const { keepNamespace, dryRun } = query;
  const opened = await openTree(context, tenantPermission('delete', name));
  refuseDeclared(opened.forest, name, 'place');
  // Outside the tree it has no quota and answers to no parent.
  if (keepNamespace) await actor.require(tenantPermission('update'), { now: true });

  let reply: Planned<TenantDeletion> | undefined;
  async function beginDeletion(tree: Tree): Promise<Tree> {
    await opened.writer.requireLinked([tree.get(name)]);
    const entry = requireTenant(opened, tree, name);
    if (query.uid && query.uid !== entry.uid)
      throw new AppError('Conflict', `${name} has been replaced by another of the same name.`, { field: 'uid' });
    // If the first of two deletes gave up, it would open the quota that the second counts on being closed.
    if (entry.busySince) throw new AppError('Conflict', `${name} is already being deleted.`);
    const controlPlanes = keepNamespace ? 0 : await opened.tenants.controlPlanesIn(name);
    refuseOccupied(name, tree.holders(name).length + opened.forest.hncChildrenOf(name).length, controlPlanes);
    // Outside the tree nobody could see or remove them.
    if (keepNamespace && (await opened.services.pipelines.read(entry.uid)).length > 0)
      throw new AppError('Conflict', `${name} still has pipelines. Remove them first, on its Members tab.`);
    if (entry.adopted && !keepNamespace)
      await actor.require(permission('delete', NAMESPACES, { namespace: name, name }), { now: true });
    const remains = keepNamespace ? undefined : await remainsOf(opened, entry);
    const effects = await forReader(opened, name, deletionEffects(opened.forest, entry, remains));
    reply = { retained: remains?.retained ?? [], plan: confirmPlan(effects, query, name) };
    if (keepNamespace) return tree.retiring(name, entry.uid);
    return tree.with({ ...entry, busySince: new Date().toISOString() });
  }
  const committed = await opened.writer.change([name], beginDeletion, { dryRun });
  const entry = committed.before.get(name) as Entry;
  if (dryRun) return reply as Planned<TenantDeletion>;

  if (!keepNamespace) await deleteNamespace(opened, entry);
  const action = keepNamespace ? `took ${name} out of the tree` : `deleted the tenant ${name}`;
  actor.record({ namespace: entry.parent, action }, ...(keepNamespace ? [{ namespace: name, action }] : []));
  return reply as Planned<TenantDeletion>;
}

function refuseOccupied(name: string, projects: number, controlPlanes: number): void {
  const held = [projects && plural(projects, 'project'), controlPlanes && plural(controlPlanes, 'control plane')];
  if (projects + controlPlanes === 0) return;
  throw new AppError('Conflict', `${name} still has ${held.filter(Boolean).join(' and ')}. Delete or move them first.`);
}

async function remainsOf({ actor, fleet, services }: TreeContext, { name: namespace, uid }: Entry): Promise<Remains> {
  const retained = fleet
    .claimsIn(uid)
    .flatMap(({ path }) => describeRetained(path, fleet) ?? [])
    .map(({ name, clusterPath }) => ({ name, clusterPath }));
  const paths = (await actor.can(kubeconfigPermission({ namespace }))) ? services.snapshots.pathsOf(uid) : [];
  const snapshots = [...paths]
    .flatMap((path) => services.snapshots.on(path).filter(isSnapshot))
    .flatMap((journal) => {
      const home = homeOf(journal, fleet);
      return journal.file && home?.namespaceUid === uid ? snapshotView(journal, home, fleet) : [];
    });
  const objects = await Promise.all(
    [BLUEPRINTS, SECRETS, CONFIG_MAPS].map(async (resource: Resource) => {
      const list = await actor.client.list(resource, { namespace, metadataOnly: true }).catch(ignoring(403, 404));
      const items = list?.items.filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt') ?? [];
      return items.map(({ metadata }) => ({ kind: resource.kind, metadata }));
    }),
  );
  return { retained, snapshots, objects: objects.flat() };
}

/** A control plane created at the last moment would go with the namespace, so its quota is closed before the last look. */
async function deleteNamespace(opened: TreeContext, tenant: Entry): Promise<void> {
  const { name, uid, adopted } = tenant;
  const { tenants, actor, forest, writer } = opened;
  const finish = (change: (tree: Tree, entry: Entry) => Tree): Promise<Committed> =>
    writer.change([name], (tree) => {
      const entry = tree.get(name);
      return entry?.uid === uid ? change(tree, entry) : tree;
    });

  try {
    await eventually(opened, () => isEnforced(forest, name));
    // With no status at all there is no controller manager, and no quota will ever hold.
    const { wanted, enforced = 0, used = 0 } = forest.figuresIn(name);
    if (wanted !== 0 || enforced !== 0)
      throw new AppError('Unavailable', `${name} could not be closed to new control planes, so it was not deleted.`);
    refuseOccupied(name, 0, Math.max(used, await opened.tenants.controlPlanesIn(name)));
    await tenants.passClassesToFounder(tenant);
    await (adopted ? actor.client.delete(NAMESPACES, { name, uid }) : tenants.deleteNamespace(tenant));
  } catch (error) {
    await finish((tree, entry) => tree.with({ ...entry, busySince: undefined })).catch(() => undefined);
    throw error;
  }
  await finish((tree) => tree.retiring(name, uid));
}
