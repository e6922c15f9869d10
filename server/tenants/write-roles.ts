import type { AppError } from '@/lib/errors';
import type { RoleBinding } from '@/lib/kube/core';
import type { MemberSubject } from '@/lib/tenants/api';
import { memberRoleOf, subjectsOf } from '@/lib/tenants/copies';
import type { Forest } from '@/lib/tenants/forest';
import { DECLARED_BY_LABEL, type Organisation } from '@/lib/tenants/organisation';
import { describeSubject, memberBinding } from '@/lib/tenants/subjects';
import type { Tree } from '@/lib/tenants/tree';
import {
  inheritedInto,
  newWriteRoles,
  writeRoleRefusal,
  writeRolesOfMove,
  writeRolesOfOrganisation,
  writeRolesOfTree,
  type WebhookGap,
  type WriteRole,
} from '@/lib/tenants/write-roles';
import { webhookGapOf } from '../admission/gap';
import type { WriteContext } from '../cluster/cluster';

/* Every way of giving a role asks here first, in its dry run too. The rule is in lib/tenants/write-roles.ts. */

type Asker = Pick<WriteContext, 'cluster' | 'services'>;
type Find = (forest: Forest, gap: WebhookGap) => WriteRole[];

function refusalOf(opened: Asker, field: string | undefined, find: Find): AppError | undefined {
  const gap = webhookGapOf(opened.services.webhook, opened.cluster.config);
  return gap && writeRoleRefusal(gap, find(opened.services.tenants.watch.forest, gap), field);
}

function refuse(...asked: Parameters<typeof refusalOf>): void {
  const refusal = refusalOf(...asked);
  if (refusal) throw refusal;
}

/** For a member's binding, where `held` are the bindings that its namespace has now. */
export function requireWebhookForMember(opened: Asker, binding: RoleBinding, held: RoleBinding[]): void {
  refuse(opened, 'role', (forest, gap) => newWriteRoles(forest, gap, [binding], held));
}

/** For a new tenant's first owner, and for those who would inherit a role in it. */
export function requireWebhookForTenant(
  opened: Asker,
  { name, parent, owner }: { name: string; parent?: string | null; owner?: MemberSubject },
): void {
  refuse(opened, undefined, (forest, gap) => {
    const above = parent ? forest.lineOf(parent) : [];
    const bindings = above.flatMap((each) => forest.bindingsIn(each));
    const first = owner ? [memberBinding(name, owner, 'owner')] : [];
    return newWriteRoles(forest, gap, [...first, ...inheritedInto(forest, [name, ...above], bindings)], []);
  });
}

/** Why this user cannot become the owner of an organisation of their own, if the webhook is the reason. */
export function founderRefusal(opened: Asker, user: string): AppError | undefined {
  const binding = memberBinding('', { kind: 'User', name: user }, 'owner');
  return refusalOf(opened, undefined, (forest, gap) => newWriteRoles(forest, gap, [binding], []));
}

/** For an adoption or a change of parent. */
export function requireWebhookForMove(opened: Asker, before: Tree, after: Tree, name: string): void {
  refuse(opened, 'parent', (forest, gap) => writeRolesOfMove(forest, gap, [before, after], name));
}

/** For the tenants that the leader makes, adopts or moves for an Organisation. */
export function requireWebhookForTree(opened: Asker, before: Tree, after: Tree): void {
  refuse(opened, 'spec', (forest, gap) => writeRolesOfTree(forest, gap, before, after));
}

/** For an Organisation that is being imported, so that a check which passes means that all of it can be applied. */
export function requireWebhookForOrganisation(opened: Asker, organisation: Organisation): void {
  refuse(opened, 'spec', (forest, gap) => writeRolesOfOrganisation(forest, gap, organisation));
}

/**
 * The bindings that an Organisation declares for one namespace, as far as they may be given. A member whose new role is
 * refused keeps the declared one that they have, and the rest is applied, so that a removal is never held up.
 */
export function grantableBindings(
  opened: Asker,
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
