import { isMap } from '../json';
import type { Role, RoleBinding } from '../kube/core';
import { MANAGED_BY, type KubeObject, type ObjectMeta } from '../kube/object';
import { HNC_SOURCE_LABEL } from './managers';
import { memberRoleOf, subjectsOf } from './subjects';

/** On a copy, as a label and as an annotation: the namespace of its original. */
export const SOURCE_KEY = 'planedeck.dev/inherited-from';

/** Members' copies have names of their own, so that a project's owner cannot shadow, and so shut out, the parent's. */
export const MEMBER_COPY_PREFIX = 'planedeck:inherited:';

/** Where an object says that it was copied from, by Planedeck or by HNC. */
export function sourceOf({ metadata: { labels, annotations } }: KubeObject): string | undefined {
  return labels?.[SOURCE_KEY] ?? annotations?.[SOURCE_KEY] ?? labels?.[HNC_SOURCE_LABEL];
}

/** None of the original's labels or annotations come along: to another tool they could mean "this is mine". */
function copyMeta({ metadata }: KubeObject, namespace: string, name = metadata.name): ObjectMeta {
  const source = { [SOURCE_KEY]: metadata.namespace ?? '' };
  return { name, namespace, labels: { ...MANAGED_BY, ...source }, annotations: source };
}

export function copyRole(role: Role, namespace: string): Role {
  return { metadata: copyMeta(role, namespace), rules: role.rules };
}

export function copyBinding(binding: RoleBinding, namespace: string): RoleBinding {
  const { metadata, roleRef } = binding;
  const name = memberRoleOf(binding) && `${MEMBER_COPY_PREFIX}${metadata.namespace}:${metadata.name}`;
  return { metadata: copyMeta(binding, namespace, name), roleRef, subjects: subjectsOf(binding) };
}

/** JSON with its keys in order and nothing empty, as the API server may give either back differently. */
function canonical(value: unknown): string {
  return JSON.stringify(value ?? [], (_, inner: unknown) =>
    isMap(inner)
      ? Object.fromEntries(
          Object.entries(inner)
            .filter(([, field]) => field !== '')
            .sort(([a], [b]) => (a < b ? -1 : 1)),
        )
      : inner,
  );
}

/** Either kind of object that is inherited. */
export type Inheritable = Role & Partial<RoleBinding>;

export function isFaithful(actual: Inheritable, wanted: Inheritable): boolean {
  const { labels, annotations, finalizers, ownerReferences } = actual.metadata;
  const source = sourceOf(wanted);
  return (
    labels?.[SOURCE_KEY] === source &&
    annotations?.[SOURCE_KEY] === source &&
    !finalizers?.length &&
    !ownerReferences?.length &&
    (['rules', 'roleRef', 'subjects'] as const).every((field) => canonical(actual[field]) === canonical(wanted[field]))
  );
}
