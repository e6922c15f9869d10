import type { RoleBinding, Subject } from '../kube/core';
import { compareText, keyOf, MANAGED_BY } from '../kube/object';
import { RBAC_GROUP, ROLE_BINDINGS, typeMeta } from '../kube/resources';
import { hash8 } from '../names/parts';
import type { Member, MemberSubject } from './api';
import { memberRoleOf, sourceOf, subjectsOf } from './copies';
import type { Forest } from './forest';
import { MEMBER_ROLES, type MemberRole } from './kinds';

export function plainSubject({ kind, name, namespace }: Subject): MemberSubject {
  return kind === 'ServiceAccount' ? { kind, name, namespace } : { kind, name };
}

const KIND_WORDS = { User: 'user', Group: 'group', ServiceAccount: 'service account' };

/** Such as `service account ci/deployer`. No two subjects have the same. */
export function describeSubject(subject: Subject): string {
  return `${KIND_WORDS[subject.kind]} ${keyOf(plainSubject(subject))}`;
}

export const isSameSubject = (a: Subject, b: Subject): boolean => describeSubject(a) === describeSubject(b);

export function memberBinding(namespace: string, subject: MemberSubject, role: MemberRole): RoleBinding {
  // A subject's name may hold anything, such as an issuer's URL, and an object's may not.
  const slug = subject.name.replace(/[^\w.@-]+/g, '-').slice(0, 60);
  return {
    ...typeMeta(ROLE_BINDINGS),
    metadata: {
      name: `planedeck-${role}:${slug}-${hash8(describeSubject(subject))}`,
      namespace,
      labels: { ...MANAGED_BY },
    },
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: `planedeck-${role}` },
    subjects: [subject.kind === 'ServiceAccount' ? subject : { apiGroup: RBAC_GROUP, ...subject }],
  };
}

/** One for each right that these bindings give, with where it comes from. */
export function membersOf(bindings: RoleBinding[], forest: Forest): Member[] {
  const members = bindings.flatMap((binding) => {
    const role = memberRoleOf(binding);
    if (!role) return [];
    const managedBy = forest.isCopy(binding) ? undefined : forest.managerOf(binding);
    const origin = { role, binding: binding.metadata.name, inheritedFrom: sourceOf(binding), managedBy };
    return subjectsOf(binding).map((subject) => ({ ...plainSubject(subject), ...origin }));
  });
  return members.sort(
    (a, b) => MEMBER_ROLES.indexOf(a.role) - MEMBER_ROLES.indexOf(b.role) || compareText(keyOf(a), keyOf(b)),
  );
}

/** The namespace's own bindings through which a subject is a member, and which no other tool would put back. */
export function removableBindings(bindings: RoleBinding[], subject: Subject, forest: Forest): RoleBinding[] {
  return bindings.filter(
    (binding) =>
      memberRoleOf(binding) &&
      !forest.isCopy(binding) &&
      !forest.managerOf(binding) &&
      subjectsOf(binding).some((each) => isSameSubject(each, subject)),
  );
}

export function withoutSubject(binding: RoleBinding, subject: Subject): RoleBinding {
  return { ...binding, subjects: subjectsOf(binding).filter((each) => !isSameSubject(each, subject)) };
}

export function hasOwner(bindings: RoleBinding[]): boolean {
  return bindings.some((binding) => memberRoleOf(binding) === 'owner' && subjectsOf(binding).length > 0);
}
