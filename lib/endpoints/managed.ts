import { dropImpersonation } from '../gateway/impersonation';
import { GATEWAY_GROUP, GRANTS, HTTP_ROUTES, type HttpRoute, type ReferenceGrant } from '../gateway/kinds';
import { backendsOf } from '../gateway/references';
import { routeFault } from '../gateway/schemas';
import { reportedOnRoute, saysNo } from '../gateway/status';
import {
  allowLongRequests,
  leaveTimeoutToGateway,
  timeoutSupportOf,
  withTimeouts,
  type GatewayInstallation,
} from '../gateway/timeouts';
import { DEFAULT_BACKEND } from '../kplane';
import { contains, MANAGED_BY, type ObjectMeta, type Ref } from '../kube/object';
import { typeMeta } from '../kube/resources';
import { ownerReferenceTo, pathOf } from '../schemas/control-plane';
import { ENDPOINTS } from '../schemas/kinds';
import type { ClassGateway, ControlPlane, Endpoint } from '../schemas/kplane';
import { servedPath } from './urls';

/* The objects that carry traffic to one control plane. */

/** Where the shared API server answers when a class has no gateway. */
export interface SharedUrls {
  internal: string;
  external: string;
}

export interface Exposure {
  gateway: ClassGateway;
  hostname: string;
}

export type Backend = typeof DEFAULT_BACKEND;

export const endpointName = (name: string): string => `${name}-endpoint`;
export const routeName = (name: string): string => `${name}-route`;
export const backendOf = (gateway: ClassGateway): Backend => gateway.apiServerRef ?? DEFAULT_BACKEND;

function ownedMeta(controlPlane: ControlPlane, name: string, namespace = controlPlane.metadata.namespace): ObjectMeta {
  return { name, namespace, labels: { ...MANAGED_BY }, ownerReferences: [ownerReferenceTo(controlPlane)] };
}

export function buildEndpoint(controlPlane: ControlPlane, via: SharedUrls | Exposure): Endpoint {
  const path = servedPath(pathOf(controlPlane));
  const name = controlPlane.spec.endpointRef?.name ?? endpointName(controlPlane.metadata.name);
  const header = { ...typeMeta(ENDPOINTS), metadata: ownedMeta(controlPlane, name) };
  if ('gateway' in via) {
    const backend = backendOf(via.gateway);
    const endpoint = `https://${backend.name}.${backend.namespace}.svc.cluster.local:${backend.port}${path}`;
    return { ...header, spec: { endpoint, externalEndpoint: `https://${via.hostname}` } };
  }
  return { ...header, spec: { endpoint: via.internal + path, externalEndpoint: via.external + path } };
}

/**
 * The operator's route, plus a rule that lets the control plane's own full path through unchanged: the join URL
 * already ends in it, and the rewrite would double it. Both rules drop impersonation. A cluster-scoped control plane's
 * route goes beside the backend.
 */
export function buildRoute(controlPlane: ControlPlane, { gateway, hostname }: Exposure): HttpRoute {
  const path = servedPath(pathOf(controlPlane));
  const backend = backendOf(gateway);
  const backendRefs = [{ name: backend.name, namespace: backend.namespace, port: backend.port }];
  const { name, namespace = backend.namespace } = controlPlane.metadata;
  return dropImpersonation({
    ...typeMeta(HTTP_ROUTES),
    metadata: ownedMeta(controlPlane, routeName(name), namespace),
    spec: {
      parentRefs: [{ name: gateway.parentRef.name, namespace: gateway.parentRef.namespace }],
      hostnames: [hostname],
      rules: [
        {
          matches: [{ path: { type: 'PathPrefix', value: '/' } }],
          filters: [
            { type: 'URLRewrite', urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: path } } },
          ],
          backendRefs,
        },
        { matches: [{ path: { type: 'PathPrefix', value: path } }], backendRefs },
      ],
    },
  });
}

/** Lets routes in `namespace` reach one Service. There is a grant for each pair, as one lists at most 16 namespaces. */
export function buildGrant(namespace: string, backend: { namespace: string; name: string }): ReferenceGrant {
  return {
    ...typeMeta(GRANTS),
    metadata: {
      name: `planedeck.${namespace}.${backend.name}`,
      namespace: backend.namespace,
      labels: { ...MANAGED_BY },
    },
    spec: {
      from: [{ group: GATEWAY_GROUP, kind: HTTP_ROUTES.kind, namespace }],
      to: [{ group: '', kind: 'Service', name: backend.name }],
    },
  };
}

/** The grants that a route needs: one for each backend outside its namespace. */
export function grantsFor(route: HttpRoute): ReferenceGrant[] {
  const { namespace = '' } = route.metadata;
  const backends = routeFault(route) ? [] : backendsOf(route);
  const grants = backends.flatMap(({ namespace: target, name }) =>
    target && target !== namespace ? [buildGrant(namespace, { namespace: target, name })] : [],
  );
  return [...new Map(grants.map((grant) => [`${grant.metadata.namespace}/${grant.metadata.name}`, grant])).values()];
}

/**
 * What a managed route should be, given the one that is there. An admin's timeouts stay, unless the route changes to
 * a gateway that may refuse them.
 */
export function wantedRoute(
  built: HttpRoute,
  current: HttpRoute | undefined,
  gateway: Ref,
  installation: GatewayInstallation,
): HttpRoute {
  if (!current || routeFault(current)) return allowLongRequests(built, installation);
  const support = timeoutSupportOf(gateway, installation);
  if (support !== 'supported' && !contains(current.spec.parentRefs, built.spec.parentRefs)) return built;

  // A patch replaces the whole list of rules, so an intact route keeps whatever else was added to them.
  const { spec } = dropImpersonation(current);
  const kept = contains(spec, built.spec)
    ? { ...built, spec }
    : withTimeouts(built, (_, index) => current.spec.rules?.[index]?.timeouts);
  if (support === 'supported') return allowLongRequests(kept, installation);

  const accepted = reportedOnRoute(current, gateway, 'Accepted');
  const isRefused = saysNo(accepted) && accepted?.reason === 'UnsupportedValue';
  return support === 'unsupported' || isRefused ? leaveTimeoutToGateway(kept) : kept;
}

/** Whether `current` has timeouts to lose, which a search for the fields that it lacks would not show. */
export function hasSurplusTimeouts(current: HttpRoute | undefined, wanted: HttpRoute): boolean {
  const rules = !current || routeFault(current) ? [] : (current.spec.rules ?? []);
  return rules.some(({ timeouts }, index) => timeouts && !wanted.spec.rules?.[index]?.timeouts);
}
