import type { z } from 'zod';
import { heldByMembers } from '@/lib/access/usage';
import { AppError } from '@/lib/errors';
import { isVisible } from '@/lib/fleet/query';
import { controlPlanesOf } from '@/lib/fleet/usage';
import { groupBy } from '@/lib/group-by';
import type { RoleBinding } from '@/lib/kube/core';
import { manifestYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { refusePipelineAsOwner } from '@/lib/pipelines/api';
import { keptPipelineEffects } from '@/lib/pipelines/effects';
import type { Effect, Plan, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission, rotatePermission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import type { List, Written } from '@/lib/schemas/replies';
import { validate } from '@/lib/schemas/validate';
import type { Member, MemberChange, MemberRemoval, MemberSubject } from '@/lib/tenants/api';
import { memberChanges, roleEffects, type MemberEdit } from '@/lib/tenants/effects';
import type { Forest } from '@/lib/tenants/forest';
import { MEMBER_ROLES, outranks } from '@/lib/tenants/kinds';
import { hasOwner, membersOf, removableBindings, withoutSubject } from '@/lib/tenants/members';
import { newSubject, type memberRequest, type removeMemberQuery } from '@/lib/tenants/requests';
import {
  describeSubject,
  hasSubject,
  isSameSubject,
  memberBinding,
  memberRoleOf,
  plainSubject,
} from '@/lib/tenants/subjects';
import { newWriteRoles } from '@/lib/tenants/write-roles';
import { accessIssuedTo } from '../access/commands';
import type { Context, WriteContext } from '../cluster/cluster';
import { seenIn } from '../cluster/seen';
import { readOnlyRefusal } from '../kube/client';
import { ignoring } from '../kube/errors';
import { noSuchTenant, requireWebhook } from './change';

/* Members are plain RoleBindings, read and written as the actor: the API server decides who may grant what. */

export type MembersContext = WriteContext & { forest: Forest; bindings: RoleBinding[] };

export async function openMembers(
  { cluster, actor }: Context,
  namespace: string,
  verb: 'list' | 'create' | 'delete',
): Promise<MembersContext> {
  const opened = await cluster.open(actor, permission(verb, ROLE_BINDINGS, { namespace }), { trial: true });
  const forest = opened.services.tenants.forest();
  // Nothing else stands in the way, not even a migration: taking someone's access away cannot wait.
  if (verb !== 'list' && !actor.client.canWrite) throw readOnlyRefusal();
  if (!forest.has(namespace)) throw noSuchTenant(forest, namespace);
  return { ...opened, forest, bindings: (await actor.client.list(ROLE_BINDINGS, { namespace })).items };
}

/** A name that a binding holds is taken as it is, stray spaces and all. Any other is tidied and checked. */
function subjectAmong(bindings: RoleBinding[], { kind, name, namespace }: MemberSubject): MemberSubject {
  const given = { kind, name, namespace };
  const isBound = bindings.some((binding) => hasSubject(binding, given));
  return plainSubject(isBound ? given : validate(newSubject, given));
}

/** The roles that these bindings give the subject, apart from those through `except`. */
function rolesOf(
  subject: MemberSubject,
  bindings: RoleBinding[],
  forest: Forest,
  except: RoleBinding[] = [],
): Member[] {
  const remaining = bindings.filter((each) => !except.includes(each));
  return membersOf(remaining, forest).filter((member) => isSameSubject(member, subject));
}

function lastOwner(subject: MemberSubject, tenant: string): AppError {
  return new AppError(
    'LastOwner',
    `The ${describeSubject(subject)} is the last owner of ${tenant}. Add another first.`,
  );
}

function leavesNoOwner(bindings: RoleBinding[], leaving: RoleBinding[], subject: MemberSubject): boolean {
  return (
    hasOwner(leaving) &&
    !hasOwner(bindings.map((each) => (leaving.includes(each) ? withoutSubject(each, subject) : each)))
  );
}

async function confirmEdit(
  opened: MembersContext,
  tenant: string,
  edit: Omit<MemberEdit, 'bindings'>,
  query: PlanQuery,
): Promise<Plan> {
  const { actor, forest, bindings } = opened;
  const visibility = await actor.visibility();
  const changes = memberChanges(forest, tenant, { ...edit, bindings });
  const isSteppingDown = !edit.joining || hasOwner(edit.leaving);
  const kept = isSteppingDown ? await keptPipelines(opened, tenant, edit.subject) : [];
  return confirmPlan([...roleEffects(forest, changes, { tenant, visibility }), ...kept], query);
}

/** A pipeline outlasts the role of whoever added it, and they may still control the repository that it lets in. */
async function keptPipelines(
  { actor, forest, services }: MembersContext,
  tenant: string,
  subject: MemberSubject,
): Promise<Effect[]> {
  const effects: Effect[] = [];
  for (const namespace of forest.reachOf(tenant)) {
    // From the cache, since a record that cannot be read must not keep anyone's role from being taken away.
    const pipelines = services.pipelines.cached(forest.namespaces.get({ name: namespace })?.metadata.uid ?? '');
    const kept = keptPipelineEffects(namespace, pipelines, subject);
    if (kept.length > 0 && (await actor.can(permission('list', ROLE_BINDINGS, { namespace })))) effects.push(...kept);
  }
  return effects;
}

/** The caller's own right may be among these, so the owner's binding goes last. */
export async function takeOut(
  { actor, forest }: MembersContext,
  bindings: RoleBinding[],
  subject: MemberSubject,
): Promise<void> {
  const seen: Promise<void>[] = [];
  for (const binding of bindings.toSorted((a, b) => Number(hasOwner([a])) - Number(hasOwner([b])))) {
    const rest = withoutSubject(binding, subject);
    const deleted = !rest.subjects?.length;
    if (deleted) await actor.client.delete(ROLE_BINDINGS, binding.metadata);
    seen.push(seenIn(forest.bindings, deleted ? binding : await actor.client.update(ROLE_BINDINGS, rest), { deleted }));
  }
  // The next plan reads from the cache who inherits what.
  await Promise.all(seen);
}

/** Two owners who step down at once each see the other. Whoever then finds nobody left is put back. */
async function keepAnOwner(
  { actor, services }: WriteContext,
  namespace: string,
  subject: MemberSubject,
): Promise<void> {
  if (await services.tenants.hasOwner(namespace)) return;
  await services.tenants.addOwner(namespace, subject).catch(ignoring(409));
  actor.record({ namespace, restricted: true, action: `kept the ${describeSubject(subject)} as the last owner` });
  throw lastOwner(subject, namespace);
}

export async function listMembers(context: Context, { name }: Ref): Promise<List<Member>> {
  const { forest, bindings } = await openMembers(context, name, 'list');
  return { items: membersOf(bindings, forest) };
}

/** Gives a subject a role in the tenant, in place of any other that they have there directly. */
export async function setMember(
  context: Context,
  { name: namespace }: Ref,
  member: z.infer<typeof memberRequest>,
  query: PlanQuery,
): Promise<Planned<Written<MemberChange>>> {
  const { role } = member;
  const opened = await openMembers(context, namespace, 'create');
  const { actor, forest, bindings } = opened;
  actor.refusePipeline('give a role');
  const subject = subjectAmong(bindings, member);
  refusePipelineAsOwner(role === 'owner' ? subject : undefined, 'role');
  const direct = removableBindings(bindings, subject, forest);
  const existing = direct.find((each) => memberRoleOf(each) === role);
  const replaced = direct.filter((each) => memberRoleOf(each) !== role);
  if (leavesNoOwner(bindings, replaced, subject)) throw lastOwner(subject, namespace);

  const binding = memberBinding(namespace, subject, role);
  requireWebhook(opened, 'role', (gap) => newWriteRoles(forest, gap, [binding], bindings));
  const joining = existing ? undefined : binding;
  const plan = await confirmEdit(opened, namespace, { subject, leaving: replaced, joining }, query);
  const { dryRun } = query;
  const created = joining && (await actor.client.create(ROLE_BINDINGS, joining, { dryRun }));
  if (!dryRun && (!existing || replaced.length > 0)) {
    const event = { namespace, restricted: true, action: `gave the ${describeSubject(subject)} the role ${role}` };
    // Recorded with the first write, since it stands even if the rest fails.
    if (!existing) actor.record(event);
    await takeOut(opened, replaced, subject);
    if (existing) actor.record(event);
    if (hasOwner(replaced)) await keepAnOwner(opened, namespace, subject);
    if (created) await seenIn(forest.bindings, created);
  }
  return {
    ...subject,
    role,
    binding: (existing ?? binding).metadata.name,
    replaces: MEMBER_ROLES.filter((each) => replaced.some((old) => memberRoleOf(old) === each)),
    keeps: rolesOf(subject, bindings, forest, direct).filter((each) => outranks(each.role, role)),
    manifest: manifestYaml(binding),
    plan,
  };
}

export async function removeMember(
  context: Context,
  { name: namespace }: Ref,
  query: z.infer<typeof removeMemberQuery>,
): Promise<Planned<MemberRemoval>> {
  const opened = await openMembers(context, namespace, 'delete');
  const { actor, forest, bindings } = opened;
  const subject = subjectAmong(bindings, query);
  const leaving = removableBindings(bindings, subject, forest);
  const keeps = rolesOf(subject, bindings, forest, leaving).map((role) => ({ ...role, tenant: namespace }));
  if (leaving.length === 0) throw notRemovable(subject, namespace, keeps[0]);

  const below: RoleBinding[] = [];
  for (const project of forest.reachOf(namespace).slice(1)) {
    const own = forest
      .bindingsIn(project)
      .filter((each) => rolesOf(subject, [each], forest).some((role) => !role.inheritedFrom));
    if (own.length === 0 || !(await actor.can(permission('list', ROLE_BINDINGS, { namespace: project })))) continue;
    const going = query.everywhere ? removableBindings(own, subject, forest) : [];
    below.push(...going);
    keeps.push(...rolesOf(subject, own, forest, going).map((role) => ({ ...role, tenant: project })));
  }
  const isLast = leavesNoOwner(bindings, leaving, subject);
  const owned = new Set<string | undefined>();
  for (const place of forest.reachOf(namespace))
    if (await actor.can(rotatePermission({ namespace: place }))) owned.add(place);
  // From the lowest project up.
  const going = [...below.toReversed(), ...leaving];
  const reply = {
    lastOwner: isLast,
    keeps,
    kubeconfigs: await lastingKubeconfigs(opened, namespace),
    holdings: accessIssuedTo(opened, subject, (place) => owned.has(place)),
    plan: await confirmEdit(opened, namespace, { subject, leaving: going }, query),
  };
  if (query.dryRun) return reply;

  if (isLast && !query.force) throw lastOwner(subject, namespace);
  for (const [place, itsBindings] of groupBy(going, ({ metadata }) => metadata.namespace)) {
    await takeOut(opened, itsBindings, subject);
    actor.record({ namespace: place, restricted: true, action: `removed the ${describeSubject(subject)}` });
  }
  if (hasOwner(leaving) && !query.force) await keepAnOwner(opened, namespace, subject);
  return reply;
}

function notRemovable(subject: MemberSubject, tenant: string, member: Member | undefined): AppError {
  const who = `The ${describeSubject(subject)}`;
  if (!member) return new AppError('NotFound', `${who} is not a member of ${tenant}.`);
  const origin = member.inheritedFrom
    ? `inherits that role from ${member.inheritedFrom}`
    : `has that role from ${member.managedBy}`;
  return new AppError('Conflict', `${who} ${origin}. Remove it there.`);
}

/**
 * How long a former member's shared kubeconfigs go on working. None outlasts the one that the operator has now issued,
 * so that is the bound: the record of downloads is capped, and could miss theirs. Where members are not given that
 * file, only the control planes count of which some member may still hold an earlier copy.
 */
async function lastingKubeconfigs(
  { cluster, actor, fleet, services, forest }: MembersContext,
  tenant: string,
): Promise<MemberRemoval['kubeconfigs']> {
  const { kubeconfigs } = services.operator;
  const visibility = await actor.visibility('list', tenant);
  const reach = forest.reachOf(tenant).filter((namespace) => isVisible(visibility, namespace));
  const isShared = cluster.config.sharedKubeconfig === 'on';
  const exposed = controlPlanesOf(fleet, reach).filter((each) => {
    const usage = services.usage.of(each.metadata, pathOf(each));
    return isShared || usage.isUnknown || heldByMembers(usage, Date.now()).length > 0;
  });
  if (!isShared && exposed.length === 0)
    return { until: null, notice: 'The kubeconfigs that members download here are personal, and end with the role.' };

  const expiries = exposed.flatMap(({ metadata, status }) => {
    const { namespace = metadata.namespace, name } = status?.kubeconfigSecretRef ?? {};
    return name ? (kubeconfigs.get({ namespace, name })?.expiresAt ?? Infinity) : [];
  });
  if (expiries.length === 0)
    return {
      until: null,
      notice: 'A kubeconfig that they downloaded works until it expires. No control plane here has one now.',
    };

  const last = expiries.reduce((a, b) => Math.max(a, b));
  const until = Number.isFinite(last) ? new Date(last).toISOString() : null;
  const end = until ? `until ${until.slice(0, 16).replace('T', ' ')} UTC at the latest` : 'and not all state an expiry';
  return {
    until,
    notice: `Any shared kubeconfigs that they downloaded still work, ${end}. To end that sooner, rotate the credentials.`,
  };
}
