import type { RoleBinding, Subject } from '../kube/core';
import { keyOf, MANAGED_BY } from '../kube/object';
import { RBAC_GROUP, ROLE_BINDINGS, typeMeta } from '../kube/resources';
import { hash8 } from '../names/parts';
import type { Effect } from '../plan/api';
import { pipelineOfSubject } from '../rbac/pipelines';
import type { MemberSubject } from './api';
import { MEMBER_ROLES, type MemberRole } from './kinds';

export function plainSubject({ kind, name, namespace }: Subject): MemberSubject {
  return kind === 'ServiceAccount' ? { kind, name, namespace } : { kind, name };
}

/** A subject as a plan names it. A pipeline goes by its own name, since its account has none until it is added. */
export function whoIs(subject: Subject): NonNullable<Effect['who']> {
  const pipeline = pipelineOfSubject(subject);
  return pipeline ? { kind: 'Pipeline', namespace: pipeline.tenant, name: pipeline.name } : plainSubject(subject);
}

const KIND_WORDS = { User: 'user', Group: 'group', ServiceAccount: 'service account' };

/** Such as `service account ci/deployer`. No two subjects have the same. */
export function describeSubject(subject: Subject): string {
  return `${KIND_WORDS[subject.kind]} ${keyOf(plainSubject(subject))}`;
}

export const isSameSubject = (a: Subject, b: Subject): boolean => describeSubject(a) === describeSubject(b);

/** A service account without a namespace means the binding's own, which in a copy would be somebody else. */
export function subjectsOf({ metadata, subjects = [] }: RoleBinding): Subject[] {
  return subjects.map((subject) =>
    subject.kind === 'ServiceAccount' ? { ...subject, namespace: subject.namespace || metadata.namespace } : subject,
  );
}

export const hasSubject = (binding: RoleBinding, subject: Subject): boolean =>
  subjectsOf(binding).some((each) => isSameSubject(each, subject));

export function memberRoleOf({ roleRef }: RoleBinding): MemberRole | undefined {
  return roleRef.kind === 'ClusterRole' ? MEMBER_ROLES.find((role) => roleRef.name === `planedeck-${role}`) : undefined;
}

/** A member's role, such as `owner`, or else what the binding refers to, such as `ClusterRole view`. */
export function roleNameOf(binding: RoleBinding): string {
  return memberRoleOf(binding) ?? `${binding.roleRef.kind} ${binding.roleRef.name}`;
}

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
