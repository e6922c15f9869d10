import type { z } from 'zod';
import type { KubeObject } from '../kube/object';
import { resource } from '../kube/resources';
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

export const GATEWAY_GROUP = 'gateway.networking.k8s.io';
export const GATEWAY_CLASSES = resource(`${GATEWAY_GROUP}/v1`, 'GatewayClass', 'gatewayclasses');
export const GATEWAYS = resource<Gateway>(`${GATEWAY_GROUP}/v1`, 'Gateway', 'gateways');
export const HTTP_ROUTES = resource<HttpRoute>(`${GATEWAY_GROUP}/v1`, 'HTTPRoute', 'httproutes');
// v1beta1 is the one version that Gateway API 1.0 and 1.6 both serve.
export const GRANTS = resource<ReferenceGrant>(`${GATEWAY_GROUP}/v1beta1`, 'ReferenceGrant', 'referencegrants');
