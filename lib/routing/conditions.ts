import { attach, gatewayRefOf, type Attachment } from '../gateway/attachment';
import { backendsOf, isService, serviceRefOf } from '../gateway/backends';
import { gatewayFault } from '../gateway/schemas';
import type { BackendRef, HttpRoute, Listener } from '../gateway/kinds';
import { isSameRef, type Ref } from '../kube/object';
import type { Network } from './network';

/* The two conditions that a gateway controller should report on a well-formed route. */

export interface Acceptance {
  gateway: Ref;
  reason: Attachment['reason'] | 'GatewayNotFound' | 'GatewayMalformed';
  listeners: Listener[];
}

export type RefsReason = 'ResolvedRefs' | 'InvalidKind' | 'RefNotPermitted' | 'BackendNotFound';

/** One entry for each parentRef that names a Gateway. */
export function acceptanceOf(route: HttpRoute, network: Network): Acceptance[] {
  const labels = network.fleet.namespaces.get({ name: route.metadata.namespace ?? '' })?.metadata.labels;
  return (route.spec.parentRefs ?? []).flatMap((parent): Acceptance[] => {
    const ref = gatewayRefOf(route, parent);
    if (!ref) return [];
    const gateway = network.gateways.get(ref);
    if (!gateway) return [{ gateway: ref, reason: 'GatewayNotFound', listeners: [] }];
    if (gatewayFault(gateway)) return [{ gateway: ref, reason: 'GatewayMalformed', listeners: [] }];
    return [{ gateway: ref, ...attach(route, parent, gateway, labels) }];
  });
}

export function isAttached(route: HttpRoute, gateway: Ref, listener: Listener, network: Network): boolean {
  return acceptanceOf(route, network).some(
    (acceptance) => isSameRef(acceptance.gateway, gateway) && acceptance.listeners.includes(listener),
  );
}

/** Permission comes before existence, so that a route cannot be used to find out which Services there are. */
function resolveBackend(route: HttpRoute, backend: BackendRef, network: Network): RefsReason {
  if (!isService(backend)) return 'InvalidKind';
  const { namespace = '' } = route.metadata;
  const service = serviceRefOf(route, backend);
  if (service.namespace !== namespace && !network.grantFor(namespace, service)) return 'RefNotPermitted';
  const ports = network.services.get(service)?.spec?.ports;
  return ports?.some(({ port }) => port === service.port) ? 'ResolvedRefs' : 'BackendNotFound';
}

export function refsReasonOf(route: HttpRoute, network: Network): RefsReason {
  const reasons = backendsOf(route).map((backend) => resolveBackend(route, backend, network));
  return reasons.find((reason) => reason !== 'ResolvedRefs') ?? 'ResolvedRefs';
}
