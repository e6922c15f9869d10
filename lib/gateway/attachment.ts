import { matchesLabels, requirementsOf, type Labels } from '../kube/labels';
import type { Ref } from '../kube/object';
import { ANY_HOST, hostnamesOf, intersect } from './hostnames';
import {
  GATEWAY_GROUP,
  GATEWAYS,
  HTTP_ROUTES,
  type Gateway,
  type HttpRoute,
  type Listener,
  type ParentRef,
} from './kinds';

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
