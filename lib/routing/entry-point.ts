import { portOf, serviceNamedBy } from '../endpoints/urls';
import type { BackendRef, Gateway, HttpRoute, Listener, RouteRule } from '../gateway/kinds';
import {
  ANY_HOST,
  covers,
  forwardedPath,
  hasFilter,
  isTie,
  matchesPath,
  matchesRequest,
  overlaps,
  rank,
  specificity,
  type Contender,
  type PathMatch,
} from '../gateway/matching';
import {
  attach,
  backendsOf,
  gatewayRefOf,
  isService,
  serviceRefOf,
  speaksHttp,
  type Attachment,
  type ServiceRef,
} from '../gateway/references';
import { gatewayFault } from '../gateway/schemas';
import { compareAge, isSameRef, type Ref } from '../kube/object';
import { hostPathOf } from './host-path';
import { mayRewrite, rankIngresses, type IngressPath } from './ingress';
import type { Ingress } from './kinds';
import type { Network } from './network';

/* Which objects would carry a request. Whether they are healthy, and who may be told of them, is for the hops. */

export interface Request {
  url: URL;
  /** The path under which the caller's other requests fall. */
  base: string;
}

/** A route's rule or an Ingress's path, in the terms that the two share. */
export type PathRule = {
  hostname: string;
  path: PathMatch;
  /** Whether it matches this very request, and not only others under the same base. */
  matches: boolean;
  /** Undefined for a backend that is not a Service, and for a mirror's or a redirect's destination. */
  services: (ServiceRef | undefined)[];
  forward(path: string): string | undefined;
} & (
  { kind: 'HTTPRoute'; object: HttpRoute; rule: RouteRule; ruleIndex: number } | { kind: 'Ingress'; object: Ingress }
);

export interface Contest {
  winner?: PathRule;
  /** Those that outrank the winner for some other request under the base. */
  ahead: PathRule[];
  candidates: PathRule[];
}

export type GatewayEntry = Contest & {
  via: 'gateway';
  /** Routes that lose to the winner only by being newer. */
  tied: PathRule[];
  gateway: Gateway;
  listener: Listener;
  /** Another Gateway would serve the request with a different route, and only DNS knows which gets it. */
  contested?: boolean;
};
export type IngressEntry = Contest & { via: 'ingress' };

export type EntryPoint =
  GatewayEntry | IngressEntry | { via: 'service'; service: ServiceRef } | { via: 'configuration' } | { via: 'nothing' };

/** `expected` are the Gateways that the host is meant to resolve to, where that is known. */
export function findEntryPoint(request: Request, network: Network, expected: Ref[] = []): EntryPoint {
  const service = serviceNamedBy(request.url);
  if (service) return { via: 'service', service };

  const gateways = gatewayEntries(request, network);
  const meant = gateways.filter(({ gateway }) => expected.some((ref) => isSameRef(ref, gateway.metadata)));
  const chosen = meant.find(({ winner }) => winner) ?? meant[0];
  if (chosen) return chosen;

  const served = servingEntries(request, network, gateways);
  const [named, ...others] = served.filter(namesHost);
  if (named?.via === 'gateway') {
    return { ...named, contested: others.some(({ winner }) => winner?.object !== named.winner?.object) };
  }
  // What matches every host says nothing of this one, so it counts only where it leads to the shared API server.
  const catchAll = served.find(({ candidates }) =>
    candidates.some((candidate) => reachesSharedServer(candidate, network)),
  );
  const found = named ?? catchAll;
  if (found) return found;
  if (network.isConfigured(request.url)) return { via: 'configuration' };
  return gateways.find(namesHost) ?? { via: 'nothing' };
}

/** Every Gateway and Ingress with a rule that matches the request, if only by a rule for every host. */
export function servingEntries(
  request: Request,
  network: Network,
  gateways = gatewayEntries(request, network),
): (GatewayEntry | IngressEntry)[] {
  return [...gateways, ingressEntry(request, network)].filter(({ winner }) => winner);
}

export function namesHost(entry: GatewayEntry | IngressEntry): boolean {
  if (entry.via === 'gateway' && entry.listener.hostname !== undefined) return true;
  return entry.winner !== undefined && entry.winner.hostname !== ANY_HOST;
}

export function reachesSharedServer({ services }: PathRule, network: Network): boolean {
  return services.length > 0 && services.every((service) => service && network.isSharedService(service));
}

/** 2 for the URL's own protocol and port, 1 for the protocol alone: a load balancer may map either. */
export function fitOf({ protocol, port }: Listener, url: URL): number {
  return `${protocol.toLowerCase()}:` !== url.protocol ? 0 : port === portOf(url) ? 2 : 1;
}

function gatewayEntries({ url, base }: Request, network: Network): GatewayEntry[] {
  const gateways = network.gatewaysFor(url.hostname);
  const routes = gateways.length > 0 ? network.routesOn(hostPathOf(url.hostname, base)) : [];
  return gateways
    .flatMap((gateway): GatewayEntry[] => {
      const listener = listenerFor(gateway, url);
      if (!listener) return [];
      const attached = routes.filter((route) => isAttached(route, gateway.metadata, listener, network));
      const ranked = rank(attached, url.hostname);
      const candidates = ranked.map((contender) => routePathRule(contender, url));
      const [first, ...rest] = ranked.filter((_, index) => candidates[index]?.matches);
      const tied = rest.filter((other) => first && isTie(first, other)).map((other) => routePathRule(other, url));
      return [{ via: 'gateway', gateway, listener, tied, ...contest(candidates, base) }];
    })
    .sort((a, b) => fitOf(b.listener, url) - fitOf(a.listener, url) || compareAge(a.gateway, b.gateway));
}

/** Only the most specific listener sees a request, even if none of its routes match. */
function listenerFor({ spec }: Gateway, url: URL): Listener | undefined {
  return spec.listeners
    .filter((listener) => speaksHttp(listener) && covers(listener.hostname ?? ANY_HOST, url.hostname))
    .sort(
      (a, b) =>
        fitOf(b, url) - fitOf(a, url) || specificity(b.hostname ?? ANY_HOST) - specificity(a.hostname ?? ANY_HOST),
    )[0];
}

function ingressEntry({ url, base }: Request, network: Network): IngressEntry {
  const paths = rankIngresses(network.ingressesOn(hostPathOf(url.hostname, base)), url.hostname);
  const candidates = paths.map((path) => ingressPathRule(path, url));
  return { via: 'ingress', ...contest(candidates, base) };
}

function contest(ranked: PathRule[], base: string): Contest {
  const candidates = ranked.filter(({ path }) => overlaps(path, base));
  const position = candidates.findIndex(({ matches }) => matches);
  return { candidates, winner: candidates[position], ahead: position < 0 ? candidates : candidates.slice(0, position) };
}

function routePathRule(contender: Contender, url: URL): PathRule {
  const { route, hostname, rule, ruleIndex, path } = contender;
  const backends = (rule.backendRefs ?? []).filter(({ weight }) => weight !== 0);
  const diverts = hasFilter(rule, 'RequestMirror') || hasFilter(rule, 'RequestRedirect');
  const services = backends.map((backend) => (isService(backend) ? serviceRefOf(route, backend) : undefined));
  return {
    kind: 'HTTPRoute',
    object: route,
    rule,
    ruleIndex,
    hostname,
    path,
    matches: matchesRequest(contender, url),
    services: diverts ? [...services, undefined] : services,
    forward: (requested) => forwardedPath(rule, path, requested),
  };
}

function ingressPathRule({ ingress, hostname, path, service }: IngressPath, url: URL): PathRule {
  return {
    kind: 'Ingress',
    object: ingress,
    hostname,
    path,
    matches: matchesPath(path, url.pathname),
    services: [service],
    forward: (requested) => (mayRewrite(ingress) ? undefined : requested),
  };
}

/* The rest works out the two conditions that a gateway controller should report on a well-formed route. */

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
