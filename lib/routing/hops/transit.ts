import { GRANTS, type HttpRoute } from '../../gateway/kinds';
import { governingPolicy, isService, type ServiceRef } from '../../gateway/references';
import { contradicts, reportedOnPolicy, reportedOnRoute } from '../../gateway/status';
import { isSameRef, keyOf, type Ref } from '../../kube/object';
import { serverCause } from '../causes';
import { reachesSharedServer, refsReasonOf, type GatewayEntry, type IngressEntry, type PathRule } from '../entry-point';
import { hop, objectRef, type CanSee, type Hop } from '../hop';
import { asksForBackendTls } from '../ingress';
import { CORE_SERVICES, ENDPOINT_SLICES, TLS_POLICIES, type Ingress, type ServicePort } from '../kinds';
import type { Network } from '../network';
import type { Resolution } from '../resolution';
import { gatewayHop, hostnameHop, intruderHop, obstacleHop, rewriteHop, ruleHop, unmatchedHop } from './entry';

export interface Transit {
  hops: Hop[];
  /** False where the request stops short, or goes on where the reader may not follow. */
  complete: boolean;
}

/** The hops from a URL's host to the Service behind it. */
export function transitOf(resolution: Resolution, network: Network, canSee: CanSee): Transit {
  const { entry, winner, obstacle, intruders, request } = resolution;
  const hops = [hostnameHop(resolution, network)];
  const stop = (...last: Hop[]): Transit => ({ hops: [...hops, ...last], complete: false });
  const isPlatform = (namespace: string | undefined): boolean =>
    network.sharedServices().some((service) => service.namespace === namespace);

  if (entry.via === 'gateway') {
    const { gateway, candidates } = entry;
    const isNamed = candidates.some(({ object }) => canSee(object.metadata.namespace));
    const isVisible = isNamed || canSee(gateway.metadata.namespace) || isNamedByClass(gateway.metadata, network);
    hops.push(gatewayHop(entry, request.url, isVisible));
  }
  const intruder = intruders.find((each) => each === winner) ?? intruders[0];
  if (obstacle) hops.push(obstacleHop(obstacle));
  if (intruder) return stop(intruderHop(intruder, intruder === winner, canSee));
  if (obstacle) return stop();

  if (entry.via === 'service') return { hops: [...hops, serviceHop(entry.service, network)], complete: true };
  if (!('candidates' in entry)) return { hops, complete: true };
  if (!winner) return stop(unmatchedHop(entry, request, network));

  // Beside the shared API server a route may still be named after a tenant, so only an Ingress there is shown by name.
  const carried = ruleHop(winner, entry, (at) => canSee(at) || (winner.kind === 'Ingress' && isPlatform(at)));
  if (carried.verdict === 'broken') return stop(carried);
  if (!canSee(winner.object.metadata.namespace) && !reachesSharedServer(winner, network)) return stop(carried);
  const onward = [carried, rewriteHop(resolution), ...backendHops(winner, entry, network)];
  return { hops: [...hops, ...onward.filter((each) => each !== undefined)], complete: true };
}

function isNamedByClass(gateway: Ref, { fleet }: Network): boolean {
  return [...fleet.classes.values()].some(({ spec }) => spec.gateway && isSameRef(spec.gateway.parentRef, gateway));
}

export function backendHops(winner: PathRule, entry: GatewayEntry | IngressEntry, network: Network): Hop[] {
  const hops = winner.services.flatMap((service): (Hop | undefined)[] => {
    if (!service) return [otherBackendHop(winner, entry)];
    if (winner.kind === 'Ingress') return [ingressTlsHop(winner.object), serviceHop(service, network)];
    const tls = network.isSharedService(service) ? policyHop(service, network) : undefined;
    return [
      grantHop(winner.object, service, network),
      tls,
      serviceHop(service, network, winner.object.metadata.namespace),
    ];
  });
  const present = hops.filter((each) => each !== undefined);
  if (winner.kind !== 'HTTPRoute' || entry.via !== 'gateway') return present;

  const references = present.filter(({ kind }) => kind !== 'tls');
  const subject = references.find(({ verdict }) => verdict === 'broken') ?? references.at(-1);
  const status = resolvedRefs(winner.object, entry.gateway.metadata, network);
  return present.map((each) => (each === subject ? { ...each, ...status } : each));
}

/** Service is the only kind that every controller knows, so another counts as invalid until the controller says not. */
function otherBackendHop(winner: PathRule, entry: GatewayEntry | IngressEntry): Hop {
  if (winner.kind === 'HTTPRoute' && entry.via === 'gateway') {
    const other = winner.rule.backendRefs?.find((backend) => backend.weight !== 0 && !isService(backend));
    if (other && reportedOnRoute(winner.object, entry.gateway.metadata, 'ResolvedRefs')?.status !== 'True') {
      const reason = `Its backend is a ${other.kind ?? other.group}, which the gateway has not reported as resolved (InvalidKind), so it answers 500.`;
      return hop('service', 'broken', 'Not a Service', reason, {
        fix: "Name the shared API server's Service in backendRefs.",
      });
    }
  }
  return hop('service', 'unknown', 'Not a Service', 'Requests also go to something that is not a Service.');
}

/* From a route or an Ingress to the shared API server. */

function portIn(service: ServiceRef, network: Network): ServicePort | undefined {
  return network.services.get(service)?.spec?.ports?.find(({ name, port }) => [name, port].includes(service.port));
}

/** Undefined for a backend in the route's own namespace, which needs no grant. */
function grantHop({ metadata }: HttpRoute, service: ServiceRef, network: Network): Hop | undefined {
  const { namespace = '' } = metadata;
  if (service.namespace === namespace) return undefined;
  if (network.availabilityOf(GRANTS) === 'unreadable') {
    return hop('grant', 'unknown', service.namespace, 'Planedeck cannot read ReferenceGrants.');
  }
  // A grant's name is left out: whoever wrote one for several namespaces may have named it after another.
  const grant = network.grantFor(namespace, service);
  if (grant) {
    const object = objectRef(GRANTS, grant);
    return hop('grant', 'ok', service.namespace, "A grant there admits the route's namespace.", { object });
  }
  const reason = `No ReferenceGrant there lets this route reach the Service "${service.name}", so the gateway answers 500.`;
  return hop('grant', 'broken', service.namespace, reason, {
    fix: `Add a ReferenceGrant in ${service.namespace}, from HTTPRoutes in the route's namespace to that Service.`,
  });
}

function policyHop(service: ServiceRef, network: Network): Hop {
  const policy = governingPolicy(network.policiesIn(service.namespace), service, portIn(service, network)?.name);
  if (!policy) {
    const lack =
      network.availabilityOf(TLS_POLICIES) === 'unreadable'
        ? 'Planedeck cannot read BackendTLSPolicies'
        : 'No BackendTLSPolicy covers this port';
    return hop('tls', 'unknown', 'No policy', `${lack}. The API server speaks only TLS, and the gateway may not.`, {
      fix: `Unless the controller is told in its own way, add a BackendTLSPolicy for the Service in ${service.namespace}.`,
    });
  }
  const { hostname, caCertificateRefs = [], wellKnownCACertificates } = policy.spec.validation;
  const reported = reportedOnPolicy(policy);
  const value = keyOf(policy.metadata);
  const object = objectRef(TLS_POLICIES, policy);
  if (caCertificateRefs.length > 0 === Boolean(wellKnownCACertificates)) {
    const fix = 'Set exactly one of caCertificateRefs and wellKnownCACertificates.';
    return hop('tls', 'broken', value, 'The policy does not say which CA to trust.', { object, reported, fix });
  }
  const reason = `The gateway connects with TLS and expects a certificate for ${hostname}.`;
  return hop('tls', 'ok', value, reason, { object, reported, disagrees: contradicts(reported, true) });
}

function ingressTlsHop(ingress: Ingress): Hop {
  return asksForBackendTls(ingress)
    ? hop('tls', 'ok', 'HTTPS', 'An annotation on the Ingress asks for TLS to the backend.')
    : hop('tls', 'unknown', 'Not stated', 'The API server speaks only TLS, and the Ingress does not ask for it.', {
        fix: 'Unless the controller is told elsewhere, set its annotation for an HTTPS backend.',
      });
}

/** It looks only at the shared API server's Service, and in the route's `home`. Of any other, a tenant learns nothing. */
function serviceHop(service: ServiceRef, network: Network, home?: string): Hop {
  const value = `${keyOf(service)}:${service.port ?? '?'}`;
  const isLacking =
    service.namespace === home && network.availabilityOf(CORE_SERVICES) === 'available' && !portIn(service, network);
  const unknown = (reason: string, more?: Partial<Hop>): Hop => hop('service', 'unknown', value, reason, more);
  const broken = (reason: string, more: Partial<Hop>): Hop => hop('service', 'broken', value, reason, more);
  if (!network.isSharedService(service) && !isLacking) {
    const fix = "Use the shared API server's Service, or name this one with --shared-api-url.";
    return unknown('Neither a class nor the configuration names this as the shared API server.', { fix });
  }
  if (network.availabilityOf(CORE_SERVICES) !== 'available') return unknown('Planedeck cannot read Services.');
  const found = network.services.get(service);
  if (!found) return broken('There is no such Service.', { fix: 'Create it, or correct the name.' });

  const object = objectRef(CORE_SERVICES, found);
  if (found.spec?.type === 'ExternalName') return unknown('It is an alias for a host outside the cluster.', { object });
  const port = portIn(service, network);
  if (!port) {
    const fix = `Use one of its ports: ${found.spec?.ports?.map((each) => each.port).join(', ')}.`;
    return broken('The Service has no such port.', { object, fix });
  }
  if (network.availabilityOf(ENDPOINT_SLICES) !== 'available')
    return unknown('Planedeck cannot read EndpointSlices.', { object });
  const ready = network.readyEndpoints(service, port.name ?? '');
  return ready > 0
    ? hop('service', 'ok', value, `${ready} ${ready === 1 ? 'endpoint is' : 'endpoints are'} ready.`, { object })
    : broken('No endpoint is ready.', { object, cause: serverCause(service) });
}

/** The controller's ResolvedRefs, which speaks of all of a route's backends at once. */
function resolvedRefs(route: HttpRoute, gateway: Ref, network: Network): Pick<Hop, 'reported' | 'disagrees'> {
  const reported = reportedOnRoute(route, gateway, 'ResolvedRefs');
  const isKnown = [GRANTS, CORE_SERVICES].every((kind) => network.availabilityOf(kind) !== 'unreadable');
  if (!reported || !isKnown) return { reported };
  return { reported, disagrees: contradicts(reported, refsReasonOf(route, network) === 'ResolvedRefs') };
}
