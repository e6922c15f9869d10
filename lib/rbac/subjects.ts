import type { RoleBinding, Subject } from '../kube/core';

export interface Identity {
  username: string;
  groups: string[];
}

/* A binding can apply to a user only if these two functions give a key in common. */

export function subjectKeysOf({ metadata, subjects = [] }: RoleBinding): string[] {
  return subjects.map((subject) => subjectKey({ namespace: metadata.namespace, ...subject }));
}

export function subjectKey({ kind, name, namespace }: Subject): string {
  return kind === 'ServiceAccount' ? `User:system:serviceaccount:${namespace}:${name}` : `${kind}:${name}`;
}

export function identityKeysOf({ username, groups }: Identity): string[] {
  return [`User:${username}`, ...groups.map((group) => `Group:${group}`)];
}

export function bindsIdentity(binding: RoleBinding, identity: Identity): boolean {
  const keys = identityKeysOf(identity);
  return subjectKeysOf(binding).some((key) => keys.includes(key));
}
