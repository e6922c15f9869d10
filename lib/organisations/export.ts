import type { RoleBinding } from '../kube/core';
import { compareText } from '../kube/object';
import { typeMeta } from '../kube/resources';
import { pipelineOfSubject } from '../rbac/pipelines';
import { allowedClassesOf } from '../tenants/allowed-classes';
import type { Forest } from '../tenants/forest';
import { membersOf } from '../tenants/members';
import {
  isDeclaredBinding,
  listedTenants,
  ORGANISATIONS,
  subjectFault,
  type DeclaredMember,
  type Organisation,
} from '../tenants/organisation';
import { describeSubject, memberBinding, plainSubject } from '../tenants/subjects';
import { hidesInherited, isInheritedEverywhere } from './bindings';

/** The object that declares an organisation as it is now. It asks to adopt, so that it also applies where it came from. */
export function organisationObject(forest: Forest, name: string): Organisation {
  const { quota, details, allowedClasses } = forest.tree.get(name) ?? {};
  const projects = forest.tree
    .subtree(name)
    .filter((entry) => entry.name !== name && forest.isLiving(entry))
    .map((entry) => {
      const parent = forest.tree.line(entry.parent).find((above) => forest.isLiving(above))?.name;
      const members = ownMembers(forest, entry.name);
      return {
        name: entry.name,
        parent: parent === name ? undefined : parent,
        ...entry.details,
        quota: entry.quota,
        // Its own list may hold classes that its parent has lost since, and the object would contradict itself.
        allowedClasses: entry.allowedClasses && allowedClassesOf(forest.tree, entry.name),
        members: members.length > 0 ? members : undefined,
      };
    })
    .sort((a, b) => compareText(a.name, b.name));
  const spec = { ...details, quota, allowedClasses, adopt: true, members: ownMembers(forest, name), projects };
  return { ...typeMeta(ORGANISATIONS), metadata: { name }, spec };
}

const memberKey = (member: DeclaredMember): string => `${member.role} ${describeSubject(member)}`;

const membersIn = (forest: Forest, bindings: RoleBinding[]): DeclaredMember[] =>
  membersOf(bindings, forest).map(({ kind, name, namespace, role }) => ({ kind, name, namespace, role }));

/**
 * The members whom an Organisation can declare without changing anyone's access. A declared role holds in every project,
 * so one that holds in fewer, as a role from Helm does, is left to the binding that gives it.
 */
function ownMembers(forest: Forest, tenant: string): DeclaredMember[] {
  const reachesProjects = (binding: RoleBinding): boolean =>
    isInheritedEverywhere(forest, binding) || isDeclaredBinding(binding);
  const members = membersIn(forest, forest.ownBindingsIn(tenant).filter(reachesProjects)).filter((member) => {
    const binding = memberBinding(tenant, plainSubject(member), member.role);
    const namesake = forest.bindings.get(binding.metadata);
    // Declared, a pipeline's binding would be put back after its removal.
    if (subjectFault(member) || pipelineOfSubject(member)) return false;
    if (!namesake || forest.isCopy(namesake)) return !hidesInherited(forest, binding);
    // The declared binding takes the place of its namesake, which must therefore give just the same.
    const isSame = membersIn(forest, [namesake]).map(memberKey).join() === memberKey(member);
    return isSame && reachesProjects(namesake);
  });
  return [...new Map(members.map((member) => [memberKey(member), member])).values()];
}

/** Sentences that name each role which the object leaves to a binding of its own. */
export function undeclaredRoles(forest: Forest, organisation: Organisation): string[] {
  return listedTenants(organisation).flatMap(({ name, members }) => {
    const declared = new Set(members.map(memberKey));
    return membersOf(forest.ownBindingsIn(name), forest)
      .filter((member) => !declared.has(memberKey(member)))
      .map(
        (member) =>
          `In ${name}, the ${describeSubject(member)} is ${member.role} through the RoleBinding ${member.binding}. That is left out, since it cannot be declared as it is.`,
      );
  });
}
