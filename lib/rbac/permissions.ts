import type { Ref } from '../kube/object';
import { qualifiedName, type Resource } from '../kube/resources';
import { CONTROL_PLANES } from '../schemas/kinds';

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

/** By subresource of a control plane, what an owner may do and an editor may not. */
const FOR_OWNERS = new Map([
  ['controllers', 'Ask an owner, who can add and start controllers. '],
  ['credentials', 'Ask an owner, who can do this. '],
  ['protection', 'Only an owner may set or lift the protection. '],
]);

const ASK_PLATFORM_ADMIN = 'Ask a platform admin.';

export function describeDenial({ verb, group, resource, subresource, namespace }: Permission): string {
  const name = qualifiedName({ group, plural: resource }) + (subresource ? `/${subresource}` : '');
  const forOwners = (resource === CONTROL_PLANES.plural && FOR_OWNERS.get(subresource ?? '')) || '';
  const advice = resource === PLATFORM_ADMIN.resource ? `${ASK_PLATFORM_ADMIN} ` : forOwners;
  return `${advice}You need the permission "${verb}" on ${name}${namespace ? ` in ${namespace}` : ''}.`;
}
