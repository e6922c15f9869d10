import type { Gateway, HttpRoute, ReferenceGrant } from '../gateway/kinds';
import type { ConfigMap, CustomResourceDefinition, Deployment, Lease, Role, RoleBinding } from '../kube/core';
import { type KubeObject, type ObjectMeta } from '../kube/object';
import type { ResourceQuota } from '../kube/quota';
import type { Resource } from '../kube/resources';
import type { Naming } from '../names/api';
import type { ControlPlaneClass } from '../schemas/kplane';
import type { TenantObject } from './layout';

/** An object of any kind that a ControlPlane, an Endpoint or a Registration owns. */
export interface Dependent {
  resource: Resource;
  metadata: ObjectMeta;
}

/** Everything that a plan depends on, as read from the cluster at one time. */
export interface Survey {
  takenAt: number;
  naming: Naming;
  /** Those of the three tenant kinds' CRDs that are installed. */
  crds: CustomResourceDefinition[];
  objects: TenantObject[];
  dependents: Dependent[];
  /** APIs that could not be searched for dependents. */
  unsearched: string[];
  classes: ControlPlaneClass[];
  namespaces: KubeObject[];
  quotas: ResourceQuota[];
  /** The records of tenants. */
  tenants?: ConfigMap[];
  claims: ConfigMap[];
  /** The records of destroyed paths. */
  destroyed: ConfigMap[];
  gateways: Gateway[];
  gatewayClasses: KubeObject[];
  /** HTTPRoute's CRD, if it is installed. */
  routeCrds: CustomResourceDefinition[];
  routes: HttpRoute[];
  grants: ReferenceGrant[];
  /** Roles and bindings of both scopes. */
  roles: Role[];
  bindings: RoleBinding[];
  operators: Deployment[];
  operatorLeases: Lease[];
  /** The size of all Secrets, which the operator caches. Zero where no check needs it. */
  secretBytes: number;
  /** One sentence for each permission that the run needs and the admin lacks. */
  denials: string[];
  /** One sentence for each create that the API server refused in a dry run, where those were tried. */
  refusedCreates?: string[];
}
