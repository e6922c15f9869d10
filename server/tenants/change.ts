import { RELINK_ADVICE } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import type { RoleBinding } from '@/lib/kube/core';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import type { Effect } from '@/lib/plan/api';
import { permission, type Permission } from '@/lib/rbac/permissions';
import type { Forest } from '@/lib/tenants/forest';
import { tenantPermission } from '@/lib/tenants/kinds';
import { DECLARED_BY_LABEL } from '@/lib/tenants/organisation';
import { hncRefusal, outgrowsLimit, SELF_SERVICE_LIMIT } from '@/lib/tenants/placement';
import { allowanceOf, checkQuota } from '@/lib/tenants/quota';
import { isUnrecorded } from '@/lib/tenants/rebuild';
import { describeSubject, memberRoleOf, subjectsOf } from '@/lib/tenants/subjects';
import type { Entry, Tree } from '@/lib/tenants/tree';
import { newWriteRoles, writeRoleRefusal, type WebhookGap, type WriteRole } from '@/lib/tenants/write-roles';
import { webhookGapOf } from '../admission/registration';
import type { Context, ReadContext, WriteContext } from '../cluster/cluster';
import { waitUntil } from '../process/timing';
import { QUOTA_WAIT_MS } from './reconciler';
import { Tenants } from './tenants';
import { unlinkedRefusal, type Committed, type TreeWriter } from './tree-writer';

/* What the changes to the tree share. A request writes the record, and the leader makes the cluster follow it. */

export interface TreeContext extends WriteContext {
  tenants: Tenants;
  forest: Forest;
  writer: TreeWriter;
}

export async function openTree({ cluster, actor }: Context, wanted: Permission): Promise<TreeContext> {
  return treeOf(await cluster.open(actor, wanted, { write: true }));
}

export function treeOf(opened: WriteContext): TreeContext {
  const { tenants } = opened.services;
  const writer = tenants.writer.for(opened.actor.identity.username);
  return { ...opened, tenants, writer, forest: tenants.forest({ current: true }) };
}

/** For an actor whose right in that namespace has been checked. */
export function requireTenant({ forest }: TreeContext, tree: Tree, name: string, field = 'name'): Entry {
  const entry = tree.get(name);
  if (entry?.uid) return entry;
  if (!entry && forest.has(name)) throw hncRefusal(name, field);
  if (isUnrecorded(forest, tree, name)) throw unlinkedRefusal();
  throw new AppError('NotFound', `${name} is not a tenant. An existing namespace has to be adopted first.`, { field });
}

/** `create` across the cluster is for starting organisations, and must not let its holder draw on anyone's quota. */
export async function requireRightToJoin({ actor }: Context, parent: string | undefined): Promise<void> {
  await actor.require(tenantPermission('create', parent), { now: true });
  if (parent) await actor.require(tenantPermission('update', parent), { now: true });
}

export function requireParent(opened: TreeContext, tree: Tree, name: string): void {
  if (requireTenant(opened, tree, name, 'parent').busySince)
    throw new AppError('Conflict', `${name} is being deleted.`, { field: 'parent' });
}

export async function requireRoom({ actor }: Context, before: Tree, after: Tree, name: string): Promise<void> {
  if (!outgrowsLimit(before, after, name) || (await actor.can(tenantPermission('update')))) return;
  const message = `An organisation may hold ${SELF_SERVICE_LIMIT} tenants. Only a platform admin can add more.`;
  throw new AppError('QuotaExceeded', message, { field: 'parent' });
}

/** A plan names people only to an actor who may list the members of the tenant that they come from. */
export async function forReader({ actor }: Context, namespace: string, effects: Effect[]): Promise<Effect[]> {
  if (await actor.can(permission('list', ROLE_BINDINGS, { namespace }))) return effects;
  return effects.map((effect) => ({ ...effect, who: undefined }));
}

/** Why a part of a tenant cannot be changed by hand, if an Organisation object declares it. */
export function declaredDenial(
  forest: Forest,
  name: string,
  part: 'quota' | 'place' | 'details' | 'allowedClasses',
): string | undefined {
  const declared = forest.declarationOf(name);
  if (!declared || (part !== 'place' && declared[part] === undefined)) return undefined;
  const what = {
    quota: `The quota of ${name}`,
    place: name,
    details: `How ${name} is described`,
    allowedClasses: `Which classes ${name} may use`,
  }[part];
  return `${what} is declared in the Organisation ${declared.organisation.metadata.name}, so a change here would be undone. Ask a platform admin to change that object.`;
}

export function refuseDeclared(...subject: Parameters<typeof declaredDenial>): void {
  const denial = declaredDenial(...subject);
  if (denial) throw new AppError('Conflict', denial);
}

/** Resolves to false if it does not come true in time. */
export function eventually({ cluster }: Context, check: () => boolean | Promise<boolean>): Promise<boolean> {
  return waitUntil('the tree', check, { timeoutMs: QUOTA_WAIT_MS, signal: cluster.signal }).then(
    () => true,
    () => false,
  );
}

/** Whether Kubernetes holds the namespace to just what the tree allows it. */
export function isEnforced(forest: Forest, name: string): boolean {
  const allowance = allowanceOf(forest.tree, name);
  const { wanted, enforced, used } = forest.figuresIn(name);
  return wanted === allowance && enforced === allowance && (allowance === undefined || used !== undefined);
}

/**
 * A control plane may have been created in the moment before a smaller ResourceQuota took hold. This waits until the
 * namespace that gave something up is held to its new limit, and judges the change again.
 */
export async function confirmQuota(opened: TreeContext, committed: Committed, name: string): Promise<void> {
  const { forest } = opened;
  const { before, tree } = committed;
  const donors = [name, tree.get(name)?.parent ?? name].filter(
    (each) => before.get(each) && (allowanceOf(tree, each) ?? Infinity) < (allowanceOf(before, each) ?? Infinity),
  );
  const hasShrunk = (each: string): boolean => {
    const { wanted = Infinity, enforced = wanted } = forest.figuresIn(each);
    return Math.max(wanted, enforced) <= (allowanceOf(forest.tree, each) ?? Infinity);
  };
  // If it takes too long the change stands: the reconciler hands on nothing that has not been given up.
  await eventually(opened, () => donors.every(hasShrunk));
  // The controller counts from a cache of its own, which may not have that control plane yet.
  const usedIn = await opened.tenants.usedIn(...donors);
  const counted = (each: string): number => (donors.includes(each) ? (forest.figuresIn(each).used ?? 0) : 0);
  checkQuota(before, tree, name, (each) => Math.max(usedIn(each), counted(each)));
}

/** For an actor whose right in that namespace has been checked. */
export function noSuchTenant(forest: Forest, name: string): AppError {
  const isUnlinked = forest.isReplaced(name) || isUnrecorded(forest, forest.tree, name);
  return new AppError(
    'NotFound',
    isUnlinked ? `${name} has lost its place in the tree. ${RELINK_ADVICE}` : `There is no tenant ${name}.`,
  );
}

/* Every way of giving a role asks here first, in its dry run too. The rule is in lib/tenants/write-roles.ts. */

type Find = (gap: WebhookGap) => WriteRole[];

export function webhookRefusal(opened: ReadContext, field: string | undefined, find: Find): AppError | undefined {
  const gap = webhookGapOf(opened.services.webhook, opened.cluster.config);
  return gap && writeRoleRefusal(gap, find(gap), field);
}

/** Throws if the webhook is missing and `find` names any role that the change would give. */
export function requireWebhook(opened: ReadContext, field: string | undefined, find: Find): void {
  const refusal = webhookRefusal(opened, field, find);
  if (refusal) throw refusal;
}

/**
 * The bindings that an Organisation declares for one namespace, as far as they may be given. A member whose new role is
 * refused keeps the declared one that they have, and the rest is applied, so that a removal is never held up.
 */
export function grantableBindings(
  opened: ReadContext,
  namespace: string,
  declared: RoleBinding[],
): { wanted: RoleBinding[]; refusal?: AppError } {
  const gap = webhookGapOf(opened.services.webhook, opened.cluster.config);
  if (!gap) return { wanted: declared };
  const { forest } = opened.services.tenants.watch;
  const held = forest.bindingsIn(namespace);
  const refused = newWriteRoles(forest, gap, declared, held);
  const waiting = new Set(refused.map(({ subject }) => describeSubject(subject)));
  const given = declared.filter((each) => !refused.some(({ binding }) => binding === each));
  const kept = held.filter(
    (each) =>
      each.metadata.labels?.[DECLARED_BY_LABEL] &&
      memberRoleOf(each) &&
      subjectsOf(each).every((subject) => waiting.has(describeSubject(subject))) &&
      !given.some(({ metadata }) => metadata.name === each.metadata.name),
  );
  return { wanted: [...given, ...kept], refusal: writeRoleRefusal(gap, refused) };
}
