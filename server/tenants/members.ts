import { AppError } from '@/lib/errors';
import type { RoleBinding } from '@/lib/kube/core';
import { manifestYaml } from '@/lib/kube/manifest';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { dryRunQuery } from '@/lib/schemas/fields';
import type { List, Written } from '@/lib/schemas/replies';
import type { Member, MemberRemoval, MemberSubject } from '@/lib/tenants/api';
import { memberRoleOf } from '@/lib/tenants/copies';
import type { Forest } from '@/lib/tenants/forest';
import {
  describeSubject,
  hasOwner,
  isSameSubject,
  memberBinding,
  membersOf,
  plainSubject,
  removableBindings,
  withoutSubject,
} from '@/lib/tenants/members';
import { memberRequest, removeMemberQuery, tenantParams } from '@/lib/tenants/requests';
import { describeChange } from '../activity/witness';
import { operation, type Context } from '../http/operation';
import { ignoring } from '../kube/errors';
import { readOnlyRefusal } from '../writes';
import { lastingKubeconfigs } from './kubeconfigs';

/* Members are plain RoleBindings, read and written as the caller: the API server decides who may grant what. */

async function open(
  { runtime, caller }: Context,
  namespace: string,
  verb: 'list' | 'create' | 'delete',
): Promise<{ forest: Forest; bindings: RoleBinding[] }> {
  const { forest } = await runtime.tenants.open(caller, permission(verb, ROLE_BINDINGS, { namespace }));
  // Nothing else stands in the way, not even a migration: taking someone's access away cannot wait.
  if (verb !== 'list' && runtime.config.readOnly) throw readOnlyRefusal();
  if (!forest.has(namespace)) throw new AppError('NotFound', `There is no tenant ${namespace}.`);
  return { forest, bindings: (await caller.client.list(ROLE_BINDINGS, { namespace })).items };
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

/** The caller's own right may be among these, so the owner's binding goes last. */
async function takeOut({ caller }: Context, bindings: RoleBinding[], subject: MemberSubject): Promise<void> {
  for (const binding of bindings.toSorted((a, b) => Number(hasOwner([a])) - Number(hasOwner([b])))) {
    const rest = withoutSubject(binding, subject);
    if (rest.subjects?.length) await caller.client.update(ROLE_BINDINGS, rest);
    else await caller.client.delete(ROLE_BINDINGS, binding.metadata);
  }
}

/** Two owners who step down at once each see the other. Whoever then finds nobody left is put back. */
async function keepAnOwner({ runtime }: Context, namespace: string, subject: MemberSubject): Promise<void> {
  const { service } = runtime.cluster;
  if (hasOwner((await service.list(ROLE_BINDINGS, { namespace })).items)) return;
  await service.create(ROLE_BINDINGS, memberBinding(namespace, subject, 'owner')).catch(ignoring(409));
  throw lastOwner(subject, namespace);
}

export const listMembers = operation({
  params: tenantParams,
  async run(context): Promise<List<Member>> {
    const { forest, bindings } = await open(context, context.params.name, 'list');
    return { items: membersOf(bindings, forest) };
  },
});

/** Gives a subject a role in the tenant, in place of any other that they have there directly. */
export const setMember = operation({
  params: tenantParams,
  query: dryRunQuery,
  body: memberRequest,
  status: 201,
  async run(context): Promise<Written<Member>> {
    const { caller, query, body } = context;
    const namespace = context.params.name;
    const { role } = body;
    const subject = plainSubject(body);
    const { forest, bindings } = await open(context, namespace, 'create');
    const direct = removableBindings(bindings, subject, forest);
    const existing = direct.find((each) => memberRoleOf(each) === role);
    const replaced = direct.filter((each) => memberRoleOf(each) !== role);
    if (leavesNoOwner(bindings, replaced, subject)) throw lastOwner(subject, namespace);

    const binding = memberBinding(namespace, subject, role);
    if (!existing) await caller.client.create(ROLE_BINDINGS, binding, query);
    if (!query.dryRun && (!existing || replaced.length > 0)) {
      await takeOut(context, replaced, subject);
      if (hasOwner(replaced)) await keepAnOwner(context, namespace, subject);
      describeChange({ namespace, restricted: true, action: `gave the ${describeSubject(subject)} the role ${role}` });
    }
    return { ...subject, role, binding: (existing ?? binding).metadata.name, manifest: manifestYaml(binding) };
  },
});

export const removeMember = operation({
  params: tenantParams,
  query: removeMemberQuery,
  async run(context): Promise<MemberRemoval> {
    const { caller, query } = context;
    const namespace = context.params.name;
    const subject = plainSubject(query);
    const { forest, bindings } = await open(context, namespace, 'delete');
    const rolesIn = (tenant: string, given: RoleBinding[]): MemberRemoval['keeps'] =>
      membersOf(given, forest).flatMap((member) => (isSameSubject(member, subject) ? { ...member, tenant } : []));
    const leaving = removableBindings(bindings, subject, forest);
    const keeps = rolesIn(
      namespace,
      bindings.filter((each) => !leaving.includes(each)),
    );
    if (leaving.length === 0) throw notRemovable(subject, namespace, keeps[0]);

    const below: RoleBinding[] = [];
    for (const project of forest.reachOf(namespace).slice(1)) {
      const own = forest
        .bindingsIn(project)
        .filter((each) => rolesIn(project, [each]).some((role) => !role.inheritedFrom));
      if (own.length === 0 || !(await caller.can(permission('list', ROLE_BINDINGS, { namespace: project })))) continue;
      const going = query.everywhere ? removableBindings(own, subject, forest) : [];
      below.push(...going);
      keeps.push(
        ...rolesIn(
          project,
          own.filter((each) => !going.includes(each)),
        ),
      );
    }
    const isLast = leavesNoOwner(bindings, leaving, subject);
    const reply = { lastOwner: isLast, keeps, kubeconfigs: await lastingKubeconfigs(context, forest, namespace) };
    if (query.dryRun) return reply;

    if (isLast && !query.force) throw lastOwner(subject, namespace);
    await takeOut(context, below.toReversed(), subject);
    await takeOut(context, leaving, subject);
    if (hasOwner(leaving) && !query.force) await keepAnOwner(context, namespace, subject);
    const action = `removed the ${describeSubject(subject)}`;
    const places = new Set([...leaving, ...below].map(({ metadata }) => metadata.namespace));
    describeChange(...[...places].map((each) => ({ namespace: each, restricted: true, action })));
    return reply;
  },
});

function notRemovable(subject: MemberSubject, tenant: string, member: Member | undefined): AppError {
  const who = `The ${describeSubject(subject)}`;
  if (!member) return new AppError('NotFound', `${who} is not a member of ${tenant}.`);
  const origin = member.inheritedFrom
    ? `inherits that role from ${member.inheritedFrom}`
    : `has that role from ${member.managedBy}`;
  return new AppError('Conflict', `${who} ${origin}. Remove it there.`);
}
