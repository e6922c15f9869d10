import type { z } from 'zod';
import type { InsideCredential } from '../access/api';
import type { Grant } from '../access/grant';
import { UNKNOWN_MAKER } from '../access/levels';
import type { PathUsage } from '../access/usage';
import { cutTexts } from '../fit';
import type { PolicyRule, RoleBinding } from '../kube/core';
import { keyOf, type Ref } from '../kube/object';
import { PLATFORM_ADMIN } from '../rbac/permissions';
import { CONTROL_PLANES } from '../schemas/kinds';
import { sourceOf } from '../tenants/copies';
import { covers, entitlementsOf } from '../tenants/entitlements';
import { memberRoleOf, roleNameOf, subjectsOf } from '../tenants/subjects';
import type { grantFactsSchema } from './api';
import { isoTime } from './words';

export type GrantFacts = z.infer<typeof grantFactsSchema>;

/** A grant as the cluster shows it now, with what its object says about its beginning. */
export interface Held extends GrantFacts {
  /** Names the object or list that shows it, such as `binding:acme/owners`. */
  source: string;
  /** Tells a binding from an earlier one of the same name. */
  uid?: string;
  /** A binding gives nothing before it is created, but a subject may have been added since. */
  notBefore?: string;
  /** A token says exactly when it began. */
  madeAt?: string;
  /** A download or a credential says when it was last made, which may not have been the first time. */
  lastMadeAt?: string;
}

export type SourceType = 'binding' | 'token' | 'downloads' | 'credentials';
export const sourceName = (type: SourceType, id: string): string => `${type}:${id}`;

function isPlatformAdminRule({ verbs, apiGroups, resources, resourceNames }: PolicyRule): boolean {
  const { verb, group, resource } = PLATFORM_ADMIN;
  return covers(verbs, verb) && covers(apiGroups, group) && covers(resources, resource) && !resourceNames?.length;
}

function reachOf(binding: RoleBinding, rules: PolicyRule[]): Pick<Held, 'level' | 'controlPlanes'> | undefined {
  const [inside] = entitlementsOf(binding, rules);
  if (inside) return { level: inside.level, controlPlanes: inside.only };
  const { group, plural } = CONTROL_PLANES;
  const giving = rules.filter(({ apiGroups, resources }) => covers(apiGroups, group) && covers(resources, plural));
  if (giving.length === 0) return undefined;
  const isLimited = giving.every(({ resourceNames }) => resourceNames?.length);
  const names = giving.flatMap(({ resourceNames }) => resourceNames ?? []);
  return { level: 'outside', controlPlanes: isLimited ? [...new Set(names)] : undefined };
}

/** `rules` are those of the role that the binding names. */
export function heldThroughBinding(binding: RoleBinding, rules: PolicyRule[]): Held[] {
  const { namespace, name, uid, creationTimestamp } = binding.metadata;
  const isAdmin = !namespace && rules.some(isPlatformAdminRule);
  const reach = reachOf(binding, rules) ?? (isAdmin ? { level: 'outside' as const } : undefined);
  if (!reach) return [];
  const common = cutTexts<Omit<Held, 'subject' | 'subjectKind'>>({
    kind: isAdmin ? 'platform-admin' : namespace && memberRoleOf(binding) ? 'role' : 'binding',
    tenant: namespace,
    ...reach,
    role: roleNameOf(binding),
    through: `${namespace ? 'RoleBinding' : 'ClusterRoleBinding'} ${name}`,
    inheritedFrom: sourceOf(binding),
    source: sourceName('binding', keyOf(binding.metadata)),
    uid,
    notBefore: creationTimestamp && isoTime(creationTimestamp),
  });
  return subjectsOf(binding).map(({ kind, name: its, namespace: home }) => ({
    ...common,
    subjectKind: kind,
    subject: cutTexts(kind === 'ServiceAccount' ? `${SERVICE_ACCOUNT}${home}:${its}` : its),
  }));
}

const SERVICE_ACCOUNT = 'system:serviceaccount:';

function person(username: string): Pick<Held, 'subjectKind' | 'subject'> {
  return { subjectKind: username.startsWith(SERVICE_ACCOUNT) ? 'ServiceAccount' : 'User', subject: cutTexts(username) };
}

function placeOf({ namespace, name }: Ref): Pick<Held, 'tenant' | 'controlPlanes'> {
  return { tenant: namespace || undefined, controlPlanes: [name] };
}

export function heldThroughToken({ id, name, user, level, controlPlane, createdAt, expiresAt }: Grant): Held {
  return {
    ...(name
      ? { kind: 'named-token', subjectKind: 'Token', subject: name, madeBy: cutTexts(user.username) }
      : { kind: 'personal-token', ...person(user.username) }),
    ...placeOf(controlPlane),
    level,
    through: `token ${id}`,
    expiresAt: isoTime(expiresAt),
    source: sourceName('token', id),
    madeAt: isoTime(createdAt),
  };
}

export function heldThroughDownload(path: string, holder: Ref, download: PathUsage['downloads'][number]): Held {
  return {
    kind: 'shared-kubeconfig',
    ...person(download.user),
    ...placeOf(holder),
    level: 'admin',
    through: 'the shared kubeconfig',
    expiresAt: download.until ?? undefined,
    source: sourceName('downloads', path),
    lastMadeAt: download.at,
  };
}

export function heldThroughCredential(path: string, holder: Ref, credential: InsideCredential): Held {
  return {
    kind: 'credential',
    ...person(credential.user),
    ...placeOf(holder),
    level: 'unknown',
    through: cutTexts(`${credential.resource} ${keyOf(credential)}`),
    source: sourceName('credentials', path),
    lastMadeAt: credential.at,
  };
}

/** It was found, or has passed to another tenant. So its time is not when it was made, and a review can unlist it. */
export const hasUnknownMaker = ({ kind, subject }: GrantFacts): boolean =>
  kind === 'credential' && subject === UNKNOWN_MAKER;

/** Equal for two sights of one grant. A change to what it allows ends one grant and begins another. */
export function identityOf(grant: Held): string {
  const { source, uid, kind, subjectKind, subject, tenant, controlPlanes, level, through, expiresAt } = grant;
  const place = [tenant, controlPlanes?.toSorted(), grant.inheritedFrom];
  return JSON.stringify([source, uid, kind, subjectKind, subject, place, level, through, expiresAt]);
}
