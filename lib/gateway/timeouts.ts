import { z } from 'zod';
import type { CustomResourceDefinition } from '../kube/core';
import { contains, type KubeObject, type Ref } from '../kube/object';
import { qualifiedName } from '../kube/resources';
import { gatewayRefOf } from './references';
import { HTTP_ROUTES, type Gateway, type HttpRoute, type RouteRule } from './kinds';
import { gatewayFault, routeFault } from './schemas';

/*
 * Gateways built on Envoy end a request after 15 s, and with it every watch, unless the rule's `timeouts.request` is
 * zero. The field is optional for a gateway, and GKE's refuses a route that has it. So it is written only on evidence.
 */

/** On a GatewayClass, "true" or "false": an admin's word on whether its gateways take `timeouts.request`. */
export const TIMEOUTS_ANNOTATION = 'planedeck.dev/request-timeouts';
export const ROUTE_CRD = { name: qualifiedName(HTTP_ROUTES) };

const NO_TIMEOUT = '0s';
const FEATURE = 'HTTPRouteRequestTimeout';
/** These have the feature, but may list none in their class's status. */
const KNOWN_CONTROLLERS = ['gateway.envoyproxy.io/gatewayclass-controller', 'projectcontour.io/gateway-controller'];

export type TimeoutSupport = 'supported' | 'unsupported' | 'unknown';

export interface Lookup<T> {
  get(ref: Ref): T | undefined;
}

export interface GatewayInstallation {
  gateways: Lookup<Gateway>;
  gatewayClasses: Lookup<KubeObject>;
  routeCrds: Lookup<CustomResourceDefinition>;
}

const gatewayClassSchema = z.object({
  spec: z.object({ controllerName: z.string() }),
  // Gateway API 1.0 and 1.1 list bare names.
  status: z
    .object({ supportedFeatures: z.array(z.union([z.string(), z.object({ name: z.string() })])).optional() })
    .optional(),
});

export function timeoutSupportOf(
  gatewayRef: Ref,
  { gateways, gatewayClasses, routeCrds }: GatewayInstallation,
): TimeoutSupport {
  const crd = routeCrds.get(ROUTE_CRD);
  const gateway = gateways.get(gatewayRef);
  if (!crd || !gateway || gatewayFault(gateway)) return 'unknown';
  if (!storesTimeouts(crd)) return 'unsupported';

  const gatewayClass = gatewayClasses.get({ name: gateway.spec.gatewayClassName });
  const said = gatewayClass?.metadata.annotations?.[TIMEOUTS_ANNOTATION];
  if (said === 'true' || said === 'false') return said === 'true' ? 'supported' : 'unsupported';

  const { spec, status } = gatewayClassSchema.safeParse(gatewayClass).data ?? {};
  const features = (status?.supportedFeatures ?? []).map((each) => (typeof each === 'string' ? each : each.name));
  if (features.includes(FEATURE) || KNOWN_CONTROLLERS.includes(spec?.controllerName ?? '')) return 'supported';
  return features.length > 0 ? 'unsupported' : 'unknown';
}

/** The standard CRD has the field from Gateway API 1.2. An older one drops it from every write. */
function storesTimeouts({ spec }: CustomResourceDefinition): boolean {
  const schema = spec.versions.find(({ name }) => name === HTTP_ROUTES.version)?.schema.openAPIV3Schema;
  const declared = { properties: { spec: { properties: { rules: { items: { properties: { timeouts: {} } } } } } } };
  return contains(schema, declared) || contains(schema, { 'x-kubernetes-preserve-unknown-fields': true });
}

/** Turns the timeout off in each rule that sets none of its own, if every one of the route's parents supports that. */
export function allowLongRequests(route: HttpRoute, installation: GatewayInstallation): HttpRoute {
  const parents = routeFault(route) ? [] : (route.spec.parentRefs ?? []).map((parent) => gatewayRefOf(route, parent));
  const isSupported =
    parents.length > 0 && parents.every((ref) => ref && timeoutSupportOf(ref, installation) === 'supported');
  return isSupported ? withTimeouts(route, ({ timeouts }) => timeouts ?? { request: NO_TIMEOUT }) : route;
}

/** Undoes `allowLongRequests`, and leaves every other timeout. */
export function leaveTimeoutToGateway(route: HttpRoute): HttpRoute {
  return withTimeouts(route, ({ timeouts }) =>
    timeouts?.request === NO_TIMEOUT && !timeouts.backendRequest ? undefined : timeouts,
  );
}

export function withTimeouts(
  route: HttpRoute,
  choose: (rule: RouteRule, index: number) => RouteRule['timeouts'],
): HttpRoute {
  const rules = route.spec.rules?.map((rule, index) => ({ ...rule, timeouts: choose(rule, index) }));
  return { ...route, spec: { ...route.spec, rules } };
}
