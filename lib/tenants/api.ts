import type { Status } from '../fleet/row';
import type { Subject } from '../kube/core';
import type { Denials } from '../schemas/replies';
import type { MemberRole } from './kinds';

/* What the API for tenants gives. Every figure counts only namespaces that the caller may see. */

export interface TenantRow {
  name: string;
  /** Unset for an organisation, and where the caller may not see the parent. */
  parent?: string;
  kind: 'organisation' | 'project';
  /** In it and all its projects. */
  controlPlanes: number;
  health: Record<Status, number>;
  /** For it and all its projects. Null is no limit. */
  quota: number | null;
  /** It is part of HNC's tree, which Planedeck shows and does not change. */
  hnc?: true;
}

export interface TenantList {
  /** Parents first, and siblings by name. */
  items: TenantRow[];
  total: number;
  denied: Denials<'createOrganisation'>;
}

export interface ObjectVerdict {
  kind: 'Role' | 'RoleBinding';
  name: string;
  /** The namespace that the verdict is for. */
  namespace: string;
  action: 'inherit' | 'keep' | 'conflict';
  /** The ancestor that holds the object, unless it is the namespace's own. With `keep`, it is not copied. */
  source?: string;
  managedBy?: string;
  /** The ancestor whose object of this name it hides. */
  shadows?: string;
  reason?: string;
}

export interface TenantDetail extends TenantRow {
  uid: string;
  adopted: boolean;
  /** Those that the caller may see, from the top down. */
  ancestors: string[];
  /** Its descendants. */
  projects: TenantRow[];
  /** Control planes in its own namespace. */
  own: number;
  /** The part of its quota that its projects hold. */
  shares: number;
  /** False while Kubernetes does not hold its namespace to the quota. */
  quotaEnforced: boolean;
  /** Null where the caller may not list RoleBindings. */
  objects: ObjectVerdict[] | null;
  denied: Denials<'createProject' | 'createControlPlane' | 'quota' | 'move' | 'members' | 'delete' | 'release'>;
}

export interface CreatedTenant {
  name: string;
  parent?: string;
  quota: number | null;
  /** The first control plane, if one was asked for and made. */
  controlPlane?: string;
  /** What did not go as asked, although the tenant exists. */
  warnings: string[];
}

export type MemberSubject = Omit<Subject, 'apiGroup'>;

export interface Member extends MemberSubject {
  role: MemberRole;
  binding: string;
  inheritedFrom?: string;
  managedBy?: string;
}

export interface MemberRemoval {
  /** Nobody would own the tenant afterwards, so the removal needs `force`. */
  lastOwner: boolean;
  /** Roles that the subject still has afterwards, here or in a project. */
  keeps: (Member & { tenant: string })[];
  kubeconfigs: {
    /** When the last one that they could have downloaded expires. Null if there is none, or one states no expiry. */
    until: string | null;
    notice: string;
  };
}

export interface AccessChange extends MemberSubject {
  role: string;
  source: string;
}

export interface AdoptionPreview {
  objects: ObjectVerdict[];
  gains: AccessChange[];
  losses: AccessChange[];
  quota: number | null;
  /** Of the three lists. Given with the real call, it is refused if they are no longer what was reviewed. */
  fingerprint: string;
}

export interface TenantDeletion {
  /** Data that deleted control planes left, which only a platform admin can give out or purge afterwards. */
  retained: { name: string; clusterPath: string }[];
}
