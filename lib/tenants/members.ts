import type { RoleBinding, Subject } from '../kube/core';
import { compareText, keyOf } from '../kube/object';
import type { Member } from './api';
import { sourceOf } from './copies';
import type { Forest } from './forest';
import { MEMBER_ROLES } from './kinds';
import { describeSubject, hasSubject, isSameSubject, memberRoleOf, plainSubject, subjectsOf } from './subjects';

/** One for each right that these bindings give, with where it comes from. */
export function membersOf(bindings: RoleBinding[], forest: Forest): Member[] {
  const members = bindings.flatMap((binding) => {
    const role = memberRoleOf(binding);
    if (!role) return [];
    const managedBy = forest.isCopy(binding) ? undefined : forest.keeperOf(binding);
    const declared = managedBy !== undefined && !forest.managerOf(binding) ? (true as const) : undefined;
    const origin = { role, binding: binding.metadata.name, inheritedFrom: sourceOf(binding), managedBy, declared };
    return subjectsOf(binding).map((subject) => ({ ...plainSubject(subject), ...origin }));
  });
  return members.sort(
    (a, b) => MEMBER_ROLES.indexOf(a.role) - MEMBER_ROLES.indexOf(b.role) || compareText(keyOf(a), keyOf(b)),
  );
}

function isRemovable(binding: RoleBinding, forest: Forest): boolean {
  return memberRoleOf(binding) !== undefined && !forest.isCopy(binding) && !forest.keeperOf(binding);
}

/** The namespace's own bindings through which a subject is a member, and which no other tool would put back. */
export function removableBindings(bindings: RoleBinding[], subject: Subject, forest: Forest): RoleBinding[] {
  return bindings.filter((binding) => isRemovable(binding, forest) && hasSubject(binding, subject));
}

export function withoutSubject(binding: RoleBinding, subject: Subject): RoleBinding {
  return { ...binding, subjects: subjectsOf(binding).filter((each) => !isSameSubject(each, subject)) };
}

/**
 * The removable bindings that give a declared member the same role again, each without those members. Left as they
 * are, they would keep a member in after Git has removed them.
 */
export function twinsOf(declared: RoleBinding[], bindings: RoleBinding[], forest: Forest): RoleBinding[] {
  const keyFor = (binding: RoleBinding, subject: Subject): string =>
    `${memberRoleOf(binding)} ${describeSubject(subject)}`;
  const given = new Set(declared.flatMap((binding) => subjectsOf(binding).map((subject) => keyFor(binding, subject))));
  return bindings.flatMap((binding) => {
    const subjects = subjectsOf(binding).filter((subject) => !given.has(keyFor(binding, subject)));
    return subjects.length < subjectsOf(binding).length && isRemovable(binding, forest) ? { ...binding, subjects } : [];
  });
}

export function hasOwner(bindings: RoleBinding[]): boolean {
  return bindings.some((binding) => memberRoleOf(binding) === 'owner' && subjectsOf(binding).length > 0);
}
