import { writeEvents } from '@/lib/activity/changes';
import { draftControlPlane, type Draft } from '@/lib/control-planes/draft';
import { lifeEffects } from '@/lib/control-planes/effects';
import { controllersRegistration } from '@/lib/control-planes/services';
import { AppError } from '@/lib/errors';
import { Trial } from '@/lib/fleet/trial';
import { manifestYaml } from '@/lib/kube/manifest';
import { NAMESPACES } from '@/lib/kube/resources';
import { refusePipelineAsOwner } from '@/lib/pipelines/api';
import type { Plan, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import { bindsIdentity } from '@/lib/rbac/subjects';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Written } from '@/lib/schemas/replies';
import { allowedClassesOf } from '@/lib/tenants/allowed-classes';
import type { CreatedTenant, MemberSubject } from '@/lib/tenants/api';
import { creationEffects } from '@/lib/tenants/effects';
import { creationEvents } from '@/lib/tenants/events';
import { DEFAULT_SELF_SERVICE_QUOTA, founderId, stillCounts, type Founder } from '@/lib/tenants/founder';
import { tenantPermission } from '@/lib/tenants/kinds';
import { refuseReserved } from '@/lib/tenants/placement';
import { checkQuota, defaultShare, emptyShareWarnings, quotaObject } from '@/lib/tenants/quota';
import type { CreateTenantRequest, TenantDraft } from '@/lib/tenants/requests';
import { isSameSubject, memberBinding, memberRoleOf } from '@/lib/tenants/subjects';
import { BUSY_LIMIT_MS, detailsOf, type Entry, type Tree } from '@/lib/tenants/tree';
import { inheritedInto, writeRolesOfTenant } from '@/lib/tenants/write-roles';
import type { Context, ReadContext } from '../cluster/cluster';
import type { ClusterConfig } from '../cluster/config';
import { refuseOn } from '../cluster/guarded';
import { addRegistration } from '../control-planes/blueprint';
import { create } from '../control-planes/create';
import { gatewayApiProblems } from '../control-planes/gateway-api';
import { toAppError } from '../kube/app-error';
import { isOutage } from '../kube/errors';
import { reviewAccess } from '../kube/reviews';
import {
  confirmQuota,
  eventually,
  forReader,
  isEnforced,
  openTree,
  requireParent,
  requireRightToJoin,
  requireRoom,
  requireWebhook,
  treeOf,
  webhookRefusal,
  type TreeContext,
} from './change';
import { tenantNamespace } from './tenants';
import { unlinkedRefusal, type Committed } from './tree-writer';

type Creation = Planned<Written<CreatedTenant>>;

const NOT_LINKED =
  '# Applying this makes a plain namespace. Adopt it to give it its place in the tree, and its quota.\n';

function taken(name: string): AppError {
  const message = `The name "${name}" is taken. Choose another. If that namespace is your team's, its owner or a platform admin can adopt it.`;
  return new AppError('AlreadyExists', message, { field: 'name' });
}

export async function createTenant(
  context: Context,
  request: CreateTenantRequest,
  query: PlanQuery,
): Promise<Creation> {
  const parent = request.parent ?? undefined;
  const wanted = tenantPermission('create', parent);
  // Self-service can be open to a group that every service account is in.
  context.actor.refusePipeline('create a tenant');
  refusePipelineAsOwner(request.owner, 'owner');
  if (!parent && isInvited(context) && !(await context.actor.can(wanted))) {
    const opened = treeOf(await context.cluster.openList(context.actor, { write: true }));
    return foundOrganisation(opened, request, query);
  }
  const opened = await openTree(context, wanted);
  await requireRightToJoin(context, parent);
  return makeTenant(opened, { ...request, owner: firstOwner(opened, request), waitsForRights: !request.owner }, query);
}

/** For an actor who may. */
async function makeTenant(opened: TreeContext, request: TenantDraft, query: PlanQuery): Promise<Creation> {
  const { name, owner } = request;
  const parent = request.parent ?? undefined;
  const { cluster, actor, fleet, writer } = opened;
  refuseReserved(name, fleet.naming.prefix);

  let first: Draft | undefined;
  let plan: Plan | undefined;
  async function reserveAndPlan(tree: Tree): Promise<Tree> {
    const next = await reserve(opened, tree, request);
    if (request.controlPlane) {
      const trial = new Trial(fleet);
      trial.allowedClassesIn = (namespace) => allowedClassesOf(next, namespace);
      first = draftControlPlane({ ...request.controlPlane, namespace: name }, trial);
    }
    const problems = first ? [...first.problems, ...gatewayApiProblems(cluster, fleet, first.object)] : [];
    refuseOn(problems.map((problem) => ({ ...problem, field: 'controlPlane' })));
    const life = first ? lifeEffects(undefined, first.object, fleet) : [];
    const access = creationEffects(opened.forest, next, name);
    plan = confirmPlan([...(parent ? await forReader(opened, parent, access) : access), ...life], query);
    return next;
  }
  const reserved = await writer.change([parent, name], reserveAndPlan, query);
  const quota = reserved.tree.get(name)?.quota;
  const warnings = emptyShareWarnings(request.quota, quota);
  const objects = [
    tenantNamespace(name),
    quota === undefined ? [] : quotaObject(name, quota),
    owner ? memberBinding(name, owner, 'owner') : [],
    first?.object ?? [],
  ];
  const manifest = NOT_LINKED + objects.flat().map(manifestYaml).join('---\n');
  const reply = { name, parent, quota: quota ?? null, manifest, plan: plan as Plan };
  if (query.dryRun) return { ...reply, warnings };

  await createNamespace(opened, reserved, name);
  actor.record(...creationEvents({ name, parent }));
  const contents = await addFirstContents(opened, request);
  return { ...reply, ...contents, warnings: [...warnings, ...contents.warnings] };
}

/** The name and the share are taken in the record before the namespace exists, so a refusal leaves nothing behind. */
async function reserve(opened: TreeContext, stored: Tree, request: TenantDraft): Promise<Tree> {
  const { name, owner, reservedAt: busySince = new Date().toISOString() } = request;
  const parent = request.parent ?? undefined;
  await opened.writer.requireLinked([stored.get(parent)]);
  if (parent) requireParent(opened, stored, parent);
  await requireFree(opened, stored, name, parent);
  requireWebhook(opened, undefined, (gap) => writeRolesOfTenant(opened.forest, gap, request));
  const tree = stored.without(name);
  const usedIn = await opened.tenants.usedIn(parent);
  const share = defaultShare(tree, parent, parent ? usedIn(parent) : 0);
  const quota = request.quota === undefined ? share : (request.quota ?? undefined);
  const { allowedClasses } = request;
  const held = allowedClasses && ({ allowedClasses, classesSetBy: 'platform' } as const);
  const next = tree.with({ name, uid: '', parent, quota, owner, busySince, details: detailsOf(request), ...held });
  await requireRoom(opened, tree, next, name);
  checkQuota(tree, next, name, usedIn);
  if (request.controlPlane && quota === 0)
    throw new AppError('QuotaExceeded', 'A quota of 0 leaves no room for a first control plane.', { field: 'quota' });
  return next;
}

/** The name of a tenant whose namespace has gone is kept for a restore, from all but its own parent. */
async function requireFree(opened: TreeContext, tree: Tree, name: string, parent: string | undefined): Promise<void> {
  const refuse = (state: string): AppError => new AppError('AlreadyExists', `"${name}" ${state}`, { field: 'name' });
  const entry = tree.get(name);
  const namespace = (await opened.read(NAMESPACES, { name }))?.metadata;
  if (namespace?.deletionTimestamp)
    throw refuse('is still being deleted. The Tenants page says what that waits for. Choose another name meanwhile.');
  if (entry?.uid === '' && entry.parent === parent)
    throw refuse(
      `is being created. If that was interrupted, Planedeck finishes it or frees the name within ${BUSY_LIMIT_MS / 1000} s.`,
    );
  if (namespace || entry?.busySince) throw taken(name);
  if (!entry) return;
  const isOwn = parent ? entry.parent === parent : await opened.actor.isPlatformAdmin();
  if (!isOwn || tree.children(name).length > 0) throw unlinkedRefusal();
}

async function createNamespace(opened: TreeContext, reserved: Committed, name: string): Promise<void> {
  const { tenants, writer, forest } = opened;
  const names = [reserved.tree.get(name)?.parent, name];
  const isOurs = (tree: Tree): boolean => tree.get(name)?.busySince === reserved.tree.get(name)?.busySince;
  let uid: string | undefined;
  try {
    await confirmQuota(opened, reserved, name);
    uid = await tenants.createNamespace(reserved.tree.get(name) as Entry);
    if (!uid) throw taken(name);
  } catch (error) {
    // After an outage the namespace may exist. The leader then finishes the create, and else drops the reservation.
    if (!isOutage(error))
      await writer.change(names, (tree) => (isOurs(tree) ? tree.without(name) : tree)).catch(() => undefined);
    throw error;
  }

  await writer.change(names, (tree) => {
    const entry = tree.get(name);
    // The leader may have recorded it first.
    if (entry?.uid === uid) return tree;
    if (entry && isOurs(tree)) return tree.with({ ...entry, uid, busySince: undefined });
    throw new AppError('Unavailable', `Creating ${name} took too long. Its namespace exists, and can be adopted.`);
  });
  await eventually(opened, () => forest.has(name) && isEnforced(forest, name));
}

/** The first owner is the actor unless named. One who will inherit it gets no binding, which would outlast their removal. */
function firstOwner(
  { actor, forest }: TreeContext,
  { name, parent, owner }: CreateTenantRequest,
): MemberSubject | undefined {
  const line = parent ? forest.lineOf(parent) : [];
  const inherits = inheritedInto(forest, [name, ...line]).some(
    (binding) => memberRoleOf(binding) === 'owner' && bindsIdentity(binding, actor.identity),
  );
  return owner ?? (inherits ? undefined : { kind: 'User', name: actor.identity.username });
}

/** The tenant exists by now, so what fails here is a warning. */
async function addFirstContents(
  opened: TreeContext,
  { name, controlPlane, owner, waitsForRights }: TenantDraft,
): Promise<Pick<CreatedTenant, 'controlPlane' | 'warnings'>> {
  const { tenants, actor, forest } = opened;
  const warnings = isEnforced(forest, name) ? [] : ['Kubernetes is not enforcing its quota yet.'];
  const warn = (what: string) => (error: unknown) => void warnings.push(`${what} ${toAppError(error).message}`);
  if (owner) await tenants.addFirstOwner(name, owner, opened.writer).catch(warn('Its owner has not been added yet.'));

  // So that the actor's next request finds their rights in place.
  const isBound = (): boolean => forest.bindingsIn(name).some((binding) => bindsIdentity(binding, actor.identity));
  const mayCreate = permission('create', CONTROL_PLANES, { namespace: name });
  if (waitsForRights || controlPlane)
    await eventually(opened, async () => (!waitsForRights || isBound()) && reviewAccess(actor.client, mayCreate));
  if (!controlPlane) return { warnings };

  const made = await create(opened, { ...controlPlane, namespace: name }).catch(
    warn(`The control plane ${controlPlane.name} was not created.`),
  );
  if (!made) return { warnings };
  actor.record(...writeEvents(CONTROL_PLANES, undefined, made));
  if (controlPlane.controllers) {
    const registration = controllersRegistration(made.metadata);
    await addRegistration(opened, registration, made).then(
      () => actor.record(...writeEvents(REGISTRATIONS, undefined, registration)),
      warn(`The control plane ${controlPlane.name} has no controllers. Its page offers to add them.`),
    );
  }
  return { warnings, controlPlane: controlPlane.name };
}

export const selfServiceQuota = (config: ClusterConfig): number =>
  config.selfServiceQuota ?? DEFAULT_SELF_SERVICE_QUOTA;

export function isInvited({ cluster, actor }: Context): boolean {
  return actor.identity.groups.some((group) => cluster.config.selfServiceGroup?.includes(group));
}

/** Why this user cannot found another organisation, if they cannot. */
async function refusalFor(
  { read, services }: ReadContext,
  founder: Founder | undefined,
): Promise<AppError | undefined> {
  if (!founder) return undefined;
  const name = founder.organisation;
  const namespace = (await read(NAMESPACES, { name }))?.metadata;
  if (!stillCounts(founder, namespace, services.tenants.forest().tree.get(name), Date.now())) return undefined;
  const message = `You have made the organisation ${name}, and self-service gives each person one. Its owners can make projects in it, and a platform admin can make another organisation.`;
  return new AppError('QuotaExceeded', message);
}

/** Why an invited actor cannot make their organisation, or null if they can. */
export async function selfServiceDenial(opened: ReadContext): Promise<string | null> {
  const { tenants } = opened.services;
  const user = opened.actor.identity.username;
  const draft = { name: '', owner: { kind: 'User', name: user } } as const;
  const denial =
    (await refusalFor(opened, await tenants.founders.read(founderId(user)))) ??
    webhookRefusal(opened, undefined, (gap) => writeRolesOfTenant(tenants.watch.forest, gap, draft));
  return (opened.cluster.writeRefusal ?? denial)?.message ?? null;
}

/** Creates the actor's one organisation. Of simultaneous requests, on any replicas, one writes their record. */
async function foundOrganisation(
  opened: TreeContext,
  request: CreateTenantRequest,
  query: PlanQuery,
): Promise<Creation> {
  const { cluster, actor, tenants } = opened;
  const user = actor.identity.username;
  const owner = { kind: 'User', name: user } as const;
  const limit = selfServiceQuota(cluster.config);
  const { quota = limit } = request;
  if (quota === null || quota > limit)
    throw new AppError(
      'Forbidden',
      `Self-service gives a quota of ${limit} at most. A platform admin can raise it afterwards.`,
      { field: 'quota' },
    );
  if (request.owner && !isSameSubject(request.owner, owner))
    throw new AppError('Forbidden', 'You are the first owner of your organisation. Add others afterwards.', {
      field: 'owner',
    });

  const reservedAt = new Date().toISOString();
  const founder = await tenants.founders.change(founderId(user), async (earlier) => {
    const refusal = await refusalFor(opened, earlier);
    if (refusal) throw refusal;
    const held = earlier?.allowedClasses !== undefined && { allowedClasses: earlier.allowedClasses };
    return query.dryRun ? undefined : { user, organisation: request.name, reservedAt, ...held };
  });
  const allowedClasses = founder?.allowedClasses?.split(',').filter(Boolean);
  const end = (): Promise<unknown> =>
    tenants.founders
      .change(founderId(user), (own) => (own?.reservedAt === reservedAt ? { ...own, ended: 'true' } : undefined))
      .catch(() => undefined);
  try {
    const made = await makeTenant(
      opened,
      { ...request, quota, owner, reservedAt, allowedClasses, waitsForRights: true },
      query,
    );
    await end();
    return made;
  } catch (error) {
    // After an outage the namespace may yet appear.
    if (!isOutage(error)) await end();
    throw error;
  }
}
