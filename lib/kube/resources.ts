import type {
  ConfigMap,
  CoreEvent,
  CustomResourceDefinition,
  Deployment,
  Lease,
  Role,
  RoleBinding,
  Secret,
} from './core';
import type { KubeObject, Ref } from './object';

/** An API resource, which also tells the client the type of its objects. Scope is left to the cluster to say. */
export interface Resource<T extends KubeObject = KubeObject> {
  group: string;
  version: string;
  kind: string;
  plural: string;
  readonly _type?: T;
}

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export function resource<T extends KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> {
  const [version = '', group = ''] = apiVersion.split('/').reverse();
  return { group, version, kind, plural };
}

export const NAMESPACES = resource('v1', 'Namespace', 'namespaces');
export const CONFIG_MAPS = resource<ConfigMap>('v1', 'ConfigMap', 'configmaps');
export const SECRETS = resource<Secret>('v1', 'Secret', 'secrets');
export const EVENTS = resource<CoreEvent>('v1', 'Event', 'events');
export const SERVICE_ACCOUNTS = resource('v1', 'ServiceAccount', 'serviceaccounts');
export const LEASES = resource<Lease>('coordination.k8s.io/v1', 'Lease', 'leases');
export const DEPLOYMENTS = resource<Deployment>('apps/v1', 'Deployment', 'deployments');
export const CRDS = resource<CustomResourceDefinition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
);

const RBAC = `${RBAC_GROUP}/v1`;
export const ROLES = resource<Role>(RBAC, 'Role', 'roles');
export const CLUSTER_ROLES = resource<Role>(RBAC, 'ClusterRole', 'clusterroles');
export const ROLE_BINDINGS = resource<RoleBinding>(RBAC, 'RoleBinding', 'rolebindings');
export const CLUSTER_ROLE_BINDINGS = resource<RoleBinding>(RBAC, 'ClusterRoleBinding', 'clusterrolebindings');

export function typeMeta({ group, version, kind }: Resource): { apiVersion: string; kind: string } {
  return { apiVersion: group ? `${group}/${version}` : version, kind };
}

/** The name that kubectl and RBAC messages use, which is also a custom resource's CRD name. */
export function qualifiedName({ plural, group }: Pick<Resource, 'plural' | 'group'>): string {
  return group ? `${plural}.${group}` : plural;
}

export function groupVersionPath({ group, version }: Pick<Resource, 'group' | 'version'>): string {
  return group ? `/apis/${group}/${version}` : `/api/${version}`;
}

export function resourcePath(target: Resource, { namespace, name }: Partial<Ref> = {}, subresource?: string): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), target.plural, name, subresource];
  const present = segments.filter((segment) => segment !== undefined);
  return `${groupVersionPath(target)}/${present.map(encodeURIComponent).join('/')}`;
}
