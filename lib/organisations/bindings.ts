import type { RoleBinding } from '../kube/core';
import { isUnrestricted } from '../tenants/copies';
import type { Forest } from '../tenants/forest';
import { outranks, type MemberRole } from '../tenants/kinds';
import { twinsOf } from '../tenants/members';
import { DECLARED_BY_LABEL, isDeclaredBinding } from '../tenants/organisation';
import { describeSubject, memberRoleOf, subjectsOf } from '../tenants/subjects';

/** The writes that give one namespace the members that an Organisation declares. */
export interface BindingChanges {
  /** Each takes the place of any binding of its name. */
  missing: RoleBinding[];
  /** Other bindings, without the members who are now declared. */
  trimmed: RoleBinding[];
  /** The same, where nobody is left, so that they are deleted. */
  emptied: RoleBinding[];
  /** Those of members who are no longer declared. */
  surplus: RoleBinding[];
}

export const describeSubjects = (binding: RoleBinding): string => subjectsOf(binding).map(describeSubject).join(', ');

/** Whether a member's binding holds in every project below its own namespace, as one that Planedeck makes does. */
export const isInheritedEverywhere = (forest: Forest, binding: RoleBinding): boolean =>
  !forest.managerOf(binding) && isUnrestricted(binding);

/** Whether a binding of this name keeps an ancestor's from being copied. Members' copies have names of their own. */
export function hidesInherited(forest: Forest, { metadata: { namespace = '', name } }: RoleBinding): boolean {
  const above = forest.options.inheritRbac ? forest.lineOf(namespace).slice(1) : [];
  return above.some((each) => {
    const original = forest.bindings.get({ namespace: each, name });
    return original !== undefined && !memberRoleOf(original);
  });
}

export function bindingChanges(forest: Forest, namespace: string, wanted: RoleBinding[]): BindingChanges {
  const held = forest.bindingsIn(namespace);
  const names = new Set(wanted.map(({ metadata }) => metadata.name));
  const isOther = ({ metadata }: RoleBinding): boolean => !names.has(metadata.name);
  const inPlace = (binding: RoleBinding): RoleBinding | undefined => {
    const current = forest.bindings.get(binding.metadata);
    const isSame =
      current?.metadata.labels?.[DECLARED_BY_LABEL] !== undefined &&
      describeSubjects(current) === describeSubjects(binding) &&
      memberRoleOf(current) === memberRoleOf(binding);
    return isSame ? current : undefined;
  };
  // A declared binding that someone has kept from the projects cannot stand in for one that reaches them.
  const replacing = wanted.filter((binding) => isInheritedEverywhere(forest, inPlace(binding) ?? binding));
  const twins = twinsOf(replacing, held, forest).filter(isOther);
  // Deleting an empty binding that hides an ancestor's would let that one in.
  const stays = (twin: RoleBinding): boolean => Boolean(twin.subjects?.length) || hidesInherited(forest, twin);
  return {
    missing: wanted.filter((binding) => !inPlace(binding)),
    trimmed: twins.filter(stays),
    emptied: twins.filter((twin) => !stays(twin)),
    surplus: held.filter((each) => isOther(each) && isDeclaredBinding(each)),
  };
}

/** The declared bindings without what they would give: a new member is left out, and one who is raised keeps the old role. */
export function withoutGains(forest: Forest, namespace: string, declared: RoleBinding[]): RoleBinding[] {
  const roleOf = (binding: RoleBinding): MemberRole => memberRoleOf(binding) as MemberRole;
  const highest = new Map<string, RoleBinding>();
  for (const held of forest.bindingsIn(namespace).filter(isDeclaredBinding)) {
    const other = highest.get(describeSubjects(held));
    if (!other || outranks(roleOf(held), roleOf(other))) highest.set(describeSubjects(held), held);
  }
  const kept = declared.flatMap((binding) => {
    const held = highest.get(describeSubjects(binding));
    if (!held) return [];
    return outranks(roleOf(binding), roleOf(held)) ? held : binding;
  });
  return [...new Map(kept.map((binding) => [binding.metadata.name, binding])).values()];
}

/** A namespace's bindings once those writes have been made. */
export function bindingsAfter(held: RoleBinding[], changes: BindingChanges): RoleBinding[] {
  const after = new Map(held.map((binding) => [binding.metadata.name, binding]));
  for (const binding of [...changes.missing, ...changes.trimmed]) after.set(binding.metadata.name, binding);
  for (const { metadata } of [...changes.emptied, ...changes.surplus]) after.delete(metadata.name);
  return [...after.values()];
}
