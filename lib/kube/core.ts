import type * as k8s from '@kubernetes/client-node';
import type { BuiltIn, Json } from './object';

export type ConfigMap = BuiltIn<k8s.V1ConfigMap>;
export type Secret = BuiltIn<k8s.V1Secret>;
export type Lease = BuiltIn<k8s.V1Lease>;
export type CoreEvent = BuiltIn<k8s.CoreV1Event>;
export type Deployment = BuiltIn<k8s.V1Deployment> & { spec: { template: { spec: object } } };

export type Subject = Json<k8s.RbacV1Subject> & { kind: 'User' | 'Group' | 'ServiceAccount' };
export type RoleBinding = BuiltIn<Omit<k8s.V1RoleBinding, 'subjects'>> & { subjects?: Subject[] };
export type PolicyRule = Json<k8s.V1PolicyRule> & { apiGroups: string[]; resources: string[] };
export type Role = BuiltIn<Omit<k8s.V1Role, 'rules'>> & { rules?: PolicyRule[] };

export type PrinterColumn = Json<k8s.V1CustomResourceColumnDefinition>;
/** The library renames fields of a schema, such as `default` and `enum`, so its type for one is not used. */
type CrdVersion = Json<Omit<k8s.V1CustomResourceDefinitionVersion, 'schema'>> & { schema: { openAPIV3Schema: object } };
export type CustomResourceDefinition = BuiltIn<Omit<k8s.V1CustomResourceDefinition, 'spec'>> & {
  spec: Json<Omit<k8s.V1CustomResourceDefinitionSpec, 'versions'>> & {
    scope: 'Cluster' | 'Namespaced';
    versions: CrdVersion[];
  };
};
