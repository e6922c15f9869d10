import type { z } from 'zod';
import type { KubeObject } from '../kube/object';
import type * as schemas from './schemas';

export type ParentRef = z.infer<typeof schemas.parentRef>;
export type BackendRef = z.infer<typeof schemas.backendRef>;
export type RouteMatch = z.infer<typeof schemas.routeMatch>;
export type RouteRule = z.infer<typeof schemas.routeRule>;
export type Listener = z.infer<typeof schemas.listener>;

export interface GatewayObject<Spec = unknown> extends KubeObject {
  spec: Spec;
  /** Written by a controller, and read only through `status.ts`. */
  status?: unknown;
}

export type HttpRoute = GatewayObject<z.infer<typeof schemas.routeSpec>>;
export type Gateway = GatewayObject<z.infer<typeof schemas.gatewaySpec>>;
export type ReferenceGrant = GatewayObject<z.infer<typeof schemas.grantSpec>>;
export type BackendTlsPolicy = GatewayObject<z.infer<typeof schemas.tlsPolicySpec>>;
