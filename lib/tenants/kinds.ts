import type { KubeObject } from '../kube/object';
import { resource } from '../kube/resources';
import type { Permission } from '../rbac/permissions';

export interface Hierarchy extends KubeObject {
  spec?: { parent?: string };
}

/** The Hierarchical Namespace Controller's link, in the child and always named `hierarchy`. */
export const HIERARCHIES = resource<Hierarchy>(
  'hnc.x-k8s.io/v1alpha2',
  'HierarchyConfiguration',
  'hierarchyconfigurations',
);

/** Virtual: no API serves it. Without a namespace, the permission is over organisations. */
export const TENANTS = { group: 'planedeck.dev', resource: 'tenants' };

export function tenantPermission(verb: 'create' | 'update' | 'delete', namespace?: string): Permission {
  return { ...TENANTS, verb, namespace };
}

export const MEMBER_ROLES = ['owner', 'editor', 'reader', 'viewer'] as const;
export type MemberRole = (typeof MEMBER_ROLES)[number];

/** On a tenant's ResourceQuota, and on a namespace that Planedeck made, so that a lost tree can be rebuilt. Empty at the top. */
export const PARENT_ANNOTATION = 'planedeck.dev/parent';
/** On a namespace that Planedeck made: the `busySince` of its entry, by which a create that was cut short is known. */
export const RESERVED_AT_ANNOTATION = 'planedeck.dev/reserved-at';

export const outranks = (a: MemberRole, b: MemberRole): boolean => MEMBER_ROLES.indexOf(a) < MEMBER_ROLES.indexOf(b);
