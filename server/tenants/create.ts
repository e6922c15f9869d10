import { draftControlPlane } from '@/lib/control-planes/draft';
import { AppError } from '@/lib/errors';
import type { RoleBinding } from '@/lib/kube/core';
import { manifestYaml } from '@/lib/kube/manifest';
import { MANAGED_BY, type KubeObject } from '@/lib/kube/object';
import { NAMESPACES, ROLE_BINDINGS, typeMeta } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { bindsIdentity } from '@/lib/rbac/subjects';
import { dryRunQuery } from '@/lib/schemas/fields';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Written } from '@/lib/schemas/replies';
import type { CreatedTenant } from '@/lib/tenants/api';
import { memberRoleOf } from '@/lib/tenants/copies';
import { tenantPermission } from '@/lib/tenants/kinds';
import { memberBinding } from '@/lib/tenants/members';
import { refuseReserved } from '@/lib/tenants/names';
import { exclusionOf } from '@/lib/tenants/propagation';
import { checkQuota, defaultShare, quotaObject } from '@/lib/tenants/quota';
import { createTenantRequest, type CreateTenantRequest } from '@/lib/tenants/requests';
import type { Tree } from '@/lib/tenants/tree';
import { describeChange } from '../activity/witness';
import { create } from '../control-planes/create';
import { gatewayApiProblems } from '../control-planes/gateway-api';
import { errorReply } from '../http/errors';
import { operation } from '../http/operation';
import { ignoring } from '../kube/errors';
import { reviewAccess } from '../kube/reviews';
import { refuseOn } from '../writes';
import {
  confirmQuota,
  controlPlanesIn,
  eventually,
  inCache,
  isEnforced,
  openTree,
  requireParent,
  requireRightToJoin,
  requireRoom,
  type Opened,
} from './change';
import type { Committed } from './ledger';

const NOT_LINKED =
  '# Applying this makes a plain namespace. Adopt it to give it its place in the tree, and its quota.\n';

const namespaceObject = (name: string): KubeObject => ({
  ...typeMeta(NAMESPACES),
  metadata: { name, labels: { ...MANAGED_BY } },
});

function taken(name: string): AppError {
  const message = `The name "${name}" is taken. Choose another, or adopt the namespace if it is yours.`;
  return new AppError('AlreadyExists', message, { field: 'name' });
}

export const createTenant = operation({
  query: dryRunQuery,
  body: createTenantRequest,
  status: 201,
  async run(context): Promise<Written<CreatedTenant>> {
    const { body, query } = context;
    const { name } = body;
    const parent = body.parent ?? undefined;
    const opened = await openTree(context, tenantPermission('create', parent));
    await requireRightToJoin(context, parent);
    const { fleet, ledger } = opened;
    refuseReserved(name, fleet.naming.prefix);
    const first =
      body.controlPlane && draftControlPlane({ ...body.controlPlane, namespace: name }, fleet.claims, fleet);

    const reserved = await ledger.change(async (tree) => {
      const next = await reserve(opened, await ledger.verified(tree, [name, parent]), body);
      const problems = first ? [...first.problems, ...gatewayApiProblems(context.runtime, fleet, first.object)] : [];
      refuseOn(problems.map((problem) => ({ ...problem, field: 'controlPlane' })));
      return next;
    }, query);
    const quota = reserved.tree.get(name)?.quota;
    const owner = ownerBinding(opened, body);
    const objects = [
      namespaceObject(name),
      quota === undefined ? [] : quotaObject(name, quota),
      owner ?? [],
      first?.object ?? [],
    ];
    const reply = {
      name,
      parent,
      quota: quota ?? null,
      manifest: NOT_LINKED + objects.flat().map(manifestYaml).join('---\n'),
    };
    if (query.dryRun) return { ...reply, warnings: [] };

    await establish(opened, reserved, name);
    const action = `created the ${parent ? 'project' : 'organisation'} ${name}`;
    describeChange({ namespace: name, action }, ...(parent ? [{ namespace: parent, action }] : []));
    return { ...reply, ...(await furnish(opened, body, owner)) };
  },
});

/** The name and the share are taken in the record before the namespace exists, so a refusal leaves nothing behind. */
async function reserve(opened: Opened, tree: Tree, request: CreateTenantRequest): Promise<Tree> {
  const { runtime } = opened;
  const { name } = request;
  const parent = request.parent ?? undefined;
  if (parent) requireParent(opened, tree, parent);
  if (tree.get(name) || (await runtime.cluster.service.get(NAMESPACES, { name }))) throw taken(name);

  const used = await controlPlanesIn(opened, parent);
  const quota = request.quota === undefined ? defaultShare(tree, parent, used) : (request.quota ?? undefined);
  const next = tree.with({ name, uid: '', parent, quota, busySince: new Date().toISOString() });
  await requireRoom(opened, tree, next, name);
  checkQuota(tree, next, name, (each) => (each === parent ? used : 0));
  if (request.controlPlane && quota === 0)
    throw new AppError('QuotaExceeded', 'A quota of 0 leaves no room for a first control plane.', { field: 'quota' });
  return next;
}

async function establish(opened: Opened, reserved: Committed, name: string): Promise<void> {
  const { runtime, ledger, forest } = opened;
  const isOurs = (tree: Tree): boolean => tree.get(name)?.busySince === reserved.tree.get(name)?.busySince;
  let uid: string | undefined;
  try {
    await confirmQuota(opened, reserved, name);
    uid = (await runtime.cluster.service.create(NAMESPACES, namespaceObject(name)).catch(ignoring(409)))?.metadata.uid;
    if (!uid) throw taken(name);
  } catch (error) {
    // If this fails too, the leader drops the reservation in time.
    await ledger.change((tree) => (isOurs(tree) ? tree.without(name) : tree)).catch(() => undefined);
    throw error;
  }

  const committed = await ledger.change((tree) => {
    const entry = tree.get(name);
    if (entry && isOurs(tree)) return tree.with({ ...entry, uid, busySince: undefined });
    throw new AppError('Unavailable', `Creating ${name} took too long. Its namespace exists, and can be adopted.`);
  });
  await eventually(opened, () => inCache(opened, committed) && forest.has(name) && isEnforced(forest, name));
}

/** The first owner is the caller unless named. One who will inherit it gets no binding, which would outlast their removal. */
function ownerBinding(
  { caller, forest }: Opened,
  { name, parent, owner }: CreateTenantRequest,
): RoleBinding | undefined {
  const line = parent ? forest.lineOf(parent) : [];
  const inherits = line
    .flatMap((each) => forest.bindingsIn(each))
    .filter((binding) => memberRoleOf(binding) === 'owner' && bindsIdentity(binding, caller.identity))
    .some((each) => !forest.isCopy(each) && !forest.managerOf(each) && !exclusionOf(each, { line: [name, ...line] }));
  if (!owner && inherits) return undefined;
  return memberBinding(name, owner ?? { kind: 'User', name: caller.identity.username }, 'owner');
}

/** The tenant exists by now, so what fails here is a warning. */
async function furnish(
  opened: Opened,
  { name, controlPlane, owner: named }: CreateTenantRequest,
  owner: RoleBinding | undefined,
): Promise<Pick<CreatedTenant, 'controlPlane' | 'warnings'>> {
  const { runtime, caller, fleet, forest } = opened;
  const warnings = isEnforced(forest, name) ? [] : ['Kubernetes is not enforcing its quota yet.'];
  const warn = (what: string) => (error: unknown) =>
    void warnings.push(`${what} ${errorReply(error).body.error.message}`);
  if (owner) await runtime.cluster.service.create(ROLE_BINDINGS, owner).catch(warn('Its owner was not added.'));

  // So that the caller's next request finds their rights in place.
  const isBound = (): boolean => forest.bindingsIn(name).some((binding) => bindsIdentity(binding, caller.identity));
  const mayCreate = permission('create', CONTROL_PLANES, { namespace: name });
  if (!named || controlPlane)
    await eventually(opened, async () => (Boolean(named) || isBound()) && reviewAccess(caller.client, mayCreate));
  if (!controlPlane) return { warnings };

  const made = await create(opened, fleet, { ...controlPlane, namespace: name }).catch(
    warn(`The control plane ${controlPlane.name} was not created.`),
  );
  if (!made) return { warnings };
  describeChange({
    namespace: name,
    controlPlane: controlPlane.name,
    action: `created the control plane ${controlPlane.name}`,
  });
  return { warnings, controlPlane: controlPlane.name };
}
