import type { Ref } from '../kube/object';
import { qualifiedName, type Resource } from '../kube/resources';
import { CONTROL_PLANES } from '../schemas/kinds';
import { ASK_PLATFORM_ADMIN, askForRole, leastRoleFor } from './roles';

/** What an access review asks. */
export interface Permission {
  verb: string;
  group: string;
  resource: string;
  subresource?: string;
  namespace?: string;
  name?: string;
}

export function permission(verb: string, { group, plural }: Resource, at: Partial<Ref> = {}): Permission {
  return { verb, group, resource: plural, namespace: at.namespace, name: at.name };
}

/* These are virtual: no API serves them, and RBAC judges them all the same. */

export const PLATFORM_ADMIN: Permission = { verb: 'admin', group: 'planedeck.dev', resource: 'platform' };

const onControlPlanes =
  (verb: string, subresource: string) =>
  (at: Partial<Ref>): Permission => ({ ...permission(verb, CONTROL_PLANES, at), subresource });

export const kubeconfigPermission = onControlPlanes('get', 'kubeconfig');
export const contentsPermission = onControlPlanes('get', 'contents');
export const rotatePermission = onControlPlanes('update', 'credentials');
export const controllersPermission = onControlPlanes('update', 'controllers');
export const protectionPermission = onControlPlanes('update', 'protection');

/** RBAC's own words for what is missing. */
export function describeMissing({ verb, group, resource, subresource, namespace }: Permission): string {
  const name = qualifiedName({ group, plural: resource }) + (subresource ? `/${subresource}` : '');
  return `You need the permission "${verb}" on ${name}${namespace ? ` in ${namespace}` : ''}.`;
}

/** Whom to ask for which role, and then RBAC's words. It is for a person, and for the management cluster. */
export function describeDenial(wanted: Permission): string {
  const { verb, resource, subresource, namespace } = wanted;
  const role = namespace && leastRoleFor(verb, subresource ? `${resource}/${subresource}` : resource);
  return `${role ? askForRole(role, namespace) : ASK_PLATFORM_ADMIN} ${describeMissing(wanted)}`;
}

/** For someone who may use this verb on control planes in no tenant at all. */
export function describeDenialEverywhere(verb: 'create' | 'patch'): string {
  return `${askForRole('editor')} ${describeMissing(permission(verb, CONTROL_PLANES))}`;
}
