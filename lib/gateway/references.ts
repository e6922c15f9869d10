import { matchesLabels, requirementsOf, type Labels } from '../kube/labels';
import { compareAge, type Ref } from '../kube/object';
import {
  GATEWAY_GROUP,
  GATEWAYS,
  HTTP_ROUTES,
  type BackendRef,
  type BackendTlsPolicy,
  type Gateway,
  type HttpRoute,
  type Listener,
  type ParentRef,
  type ReferenceGrant,
} from './kinds';
import { ANY_HOST, hostnamesOf, intersect, rulesOf } from './matching';

export type Refusal = 'NoMatchingParent' | 'NotAllowedByListeners' | 'NoMatchingListenerHostname';

/** What the route's Accepted condition should say for one parent, and the listeners that take it. */
export interface Attachment {
  reason: 'Accepted' | Refusal;
  listeners: Listener[];
}

/** The Gateway that a parentRef names; undefined if it names another kind, such as a mesh's Service. */
export function gatewayRefOf(route: HttpRoute, parent: ParentRef): Ref | undefined {
  const { group = GATEWAY_GROUP, kind = GATEWAYS.kind, namespace = route.metadata.namespace, name } = parent;
  return group === GATEWAY_GROUP && kind === GATEWAYS.kind ? { namespace, name } : undefined;
}

/** Narrows the listeners in three stages. The stage that leaves none gives the reason. */
export function attach(route: HttpRoute, parent: ParentRef, gateway: Gateway, namespaceLabels?: Labels): Attachment {
  const named = gateway.spec.listeners.filter(
    ({ name, port }) => (parent.sectionName ?? name) === name && (parent.port ?? port) === port,
  );
  if (named.length === 0) return { reason: 'NoMatchingParent', listeners: [] };

  const isLocal = route.metadata.namespace === gateway.metadata.namespace;
  const allowed = named.filter((listener) => takesHttpRoutes(listener) && admits(listener, isLocal, namespaceLabels));
  if (allowed.length === 0) return { reason: 'NotAllowedByListeners', listeners: [] };

  const listeners = allowed.filter(({ hostname = ANY_HOST }) =>
    hostnamesOf(route).some((name) => intersect(hostname, name)),
  );
  return { reason: listeners.length > 0 ? 'Accepted' : 'NoMatchingListenerHostname', listeners };
}

export function speaksHttp({ protocol }: Listener): boolean {
  return protocol === 'HTTP' || protocol === 'HTTPS';
}

function takesHttpRoutes(listener: Listener): boolean {
  const { kinds = [] } = listener.allowedRoutes ?? {};
  const listed = kinds.some(({ group = GATEWAY_GROUP, kind }) => group === GATEWAY_GROUP && kind === HTTP_ROUTES.kind);
  return speaksHttp(listener) && (kinds.length === 0 || listed);
}

function admits({ allowedRoutes }: Listener, isLocal: boolean, labels?: Labels): boolean {
  const { from = 'Same', selector } = allowedRoutes?.namespaces ?? {};
  if (from !== 'Selector') return from === 'All' || (from === 'Same' && isLocal);
  return selector ? matchesLabels(requirementsOf(selector), labels) : false;
}

export interface ServiceRef extends Ref {
  namespace: string;
  /** A number, or for an Ingress perhaps a name. */
  port?: number | string;
}

export function isService({ group = '', kind = 'Service' }: { group?: string; kind?: string }): boolean {
  return group === '' && kind === 'Service';
}

export function serviceRefOf({ metadata }: HttpRoute, { namespace, name, port }: BackendRef): ServiceRef {
  return { namespace: namespace ?? metadata.namespace ?? '', name, port };
}

export function backendsOf(route: HttpRoute): BackendRef[] {
  return rulesOf(route).flatMap(({ backendRefs = [] }) => backendRefs);
}

/** One grant, beside the Service, has to match on both sides: halves of two grants do not add up. */
export function permits({ metadata, spec }: ReferenceGrant, routeNamespace: string, service: Ref): boolean {
  return (
    metadata.namespace === service.namespace &&
    spec.from.some(
      ({ group, kind, namespace }) =>
        group === GATEWAY_GROUP && kind === HTTP_ROUTES.kind && namespace === routeNamespace,
    ) &&
    spec.to.some((to) => isService(to) && (to.name ?? service.name) === service.name)
  );
}

/** A policy for the port overrides one for the whole Service. Among equals the oldest wins. */
export function governingPolicy(
  policies: BackendTlsPolicy[],
  service: Ref,
  portName: string | undefined,
): BackendTlsPolicy | undefined {
  const oldestFor = (section: string | undefined): BackendTlsPolicy | undefined =>
    policies
      .filter(({ metadata }) => metadata.namespace === service.namespace)
      .filter(({ spec }) =>
        spec.targetRefs.some((ref) => isService(ref) && ref.name === service.name && ref.sectionName === section),
      )
      .sort(compareAge)[0];
  return oldestFor(portName) ?? oldestFor(undefined);
}
