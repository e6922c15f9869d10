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

export function permission(
  verb: string,
  { group, plural }: Resource,
  at: { namespace?: string; name?: string } = {},
): Permission {
  return { verb, group, resource: plural, namespace: at.namespace, name: at.name };
}

/* These are virtual: no API serves them, and RBAC judges them all the same. */

export const PLATFORM_ADMIN: Permission = { verb: 'admin', group: 'planedeck.dev', resource: 'platform' };

export function kubeconfigPermission(at: { namespace?: string; name?: string }): Permission {
  return { ...permission('get', CONTROL_PLANES, at), subresource: 'kubeconfig' };
}

export function contentsPermission(at: { namespace?: string; name?: string }): Permission {
  return { ...permission('get', CONTROL_PLANES, at), subresource: 'contents' };
}

export function rotatePermission(at: { namespace?: string; name?: string }): Permission {
  return { ...permission('update', CONTROL_PLANES, at), subresource: 'credentials' };
}

export function protectionPermission(at: { namespace?: string; name?: string }): Permission {
  return { ...permission('update', CONTROL_PLANES, at), subresource: 'protection' };
}

export function describeDenial({ verb, group, resource, subresource, namespace }: Permission): string {
  const name = qualifiedName({ group, plural: resource }) + (subresource ? `/${subresource}` : '');
  return `You need the permission "${verb}" on ${name}${namespace ? ` in ${namespace}` : ''}.`;
}
