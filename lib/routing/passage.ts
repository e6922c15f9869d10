import { speaksHttp } from '../gateway/attachment';
import { isService, serviceRefOf, type ServiceRef } from '../gateway/backends';
import { ANY_HOST, covers, specificity } from '../gateway/hostnames';
import { forwardedPath, hasFilter, type PathMatch } from '../gateway/paths';
import { isTie, matchesPath, matchesRequest, overlaps, rank, type Contender } from '../gateway/precedence';
import type { Gateway, HttpRoute, Listener, RouteRule } from '../gateway/types';
import { compareAge, isSameRef, type Ref } from '../kube/object';
import { isAttached } from './conditions';
import { mayRewrite, rankIngresses, type IngressPath } from './ingress';
import type { Ingress } from './kinds';
import { laneOf } from './lanes';
import type { Network } from './network';
import { portOf, serviceNamedBy } from './service-host';

/* Which objects would carry a request. Whether they are healthy, and who may be told of them, is for the hops. */

export interface Request {
  url: URL;
  /** The path under which the caller's other requests fall. */
  base: string;
}

/** A route's rule or an Ingress's path, in the terms that the two share. */
export type Carrier = {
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
  winner?: Carrier;
  /** Those that outrank the winner for some other request under the base. */
  ahead: Carrier[];
  carriers: Carrier[];
}

export type GatewayPassage = Contest & {
  via: 'gateway';
  /** Routes that lose to the winner only by being newer. */
  tied: Carrier[];
  gateway: Gateway;
  listener: Listener;
  /** Another Gateway would serve the request with a different route, and only DNS knows which gets it. */
  contested?: boolean;
};
export type IngressPassage = Contest & { via: 'ingress' };

export type Passage =
  | GatewayPassage
  | IngressPassage
  | { via: 'service'; service: ServiceRef }
  | { via: 'configuration' }
  | { via: 'nothing' };

/** `expected` are the Gateways that the host is meant to resolve to, where that is known. */
export function findPassage(request: Request, network: Network, expected: Ref[] = []): Passage {
  const service = serviceNamedBy(request.url);
  if (service) return { via: 'service', service };

  const gateways = gatewayPassages(request, network);
  const meant = gateways.filter(({ gateway }) => expected.some((ref) => isSameRef(ref, gateway.metadata)));
  const chosen = meant.find(({ winner }) => winner) ?? meant[0];
  if (chosen) return chosen;

  const served = [...gateways, ingressPassage(request, network)].filter(({ winner }) => winner);
  const [named, ...others] = served.filter(namesHost);
  if (named?.via === 'gateway') {
    return { ...named, contested: others.some(({ winner }) => winner?.object !== named.winner?.object) };
  }
  // What matches every host says nothing of this one, so it counts only where it leads to the shared API server.
  const catchAll = served.find(({ carriers }) => carriers.some((carrier) => reachesSharedServer(carrier, network)));
  const found = named ?? catchAll;
  if (found) return found;
  if (network.isConfigured(request.url)) return { via: 'configuration' };
  return gateways.find(namesHost) ?? { via: 'nothing' };
}

export function namesHost(passage: GatewayPassage | IngressPassage): boolean {
  if (passage.via === 'gateway' && passage.listener.hostname !== undefined) return true;
  return passage.winner !== undefined && passage.winner.hostname !== ANY_HOST;
}

export function reachesSharedServer({ services }: Carrier, network: Network): boolean {
  return services.length > 0 && services.every((service) => service && network.isSharedService(service));
}

/** 2 for the URL's own protocol and port, 1 for the protocol alone: a load balancer may map either. */
export function fitOf({ protocol, port }: Listener, url: URL): number {
  return `${protocol.toLowerCase()}:` !== url.protocol ? 0 : port === portOf(url) ? 2 : 1;
}

function gatewayPassages({ url, base }: Request, network: Network): GatewayPassage[] {
  const gateways = network.gatewaysFor(url.hostname);
  const routes = gateways.length > 0 ? network.routesOn(laneOf(url.hostname, base)) : [];
  return gateways
    .flatMap((gateway): GatewayPassage[] => {
      const listener = listenerFor(gateway, url);
      if (!listener) return [];
      const attached = routes.filter((route) => isAttached(route, gateway.metadata, listener, network));
      const ranked = rank(attached, url.hostname);
      const carriers = ranked.map((contender) => routeCarrier(contender, url));
      const [first, ...rest] = ranked.filter((_, index) => carriers[index]?.matches);
      const tied = rest.filter((other) => first && isTie(first, other)).map((other) => routeCarrier(other, url));
      return [{ via: 'gateway', gateway, listener, tied, ...contest(carriers, base) }];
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

function ingressPassage({ url, base }: Request, network: Network): IngressPassage {
  const paths = rankIngresses(network.ingressesOn(laneOf(url.hostname, base)), url.hostname);
  const carriers = paths.map((path) => ingressCarrier(path, url));
  return { via: 'ingress', ...contest(carriers, base) };
}

function contest(ranked: Carrier[], base: string): Contest {
  const carriers = ranked.filter(({ path }) => overlaps(path, base));
  const position = carriers.findIndex(({ matches }) => matches);
  return { carriers, winner: carriers[position], ahead: position < 0 ? carriers : carriers.slice(0, position) };
}

function routeCarrier(contender: Contender, url: URL): Carrier {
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

function ingressCarrier({ ingress, hostname, path, service }: IngressPath, url: URL): Carrier {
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
