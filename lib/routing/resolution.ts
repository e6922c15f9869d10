import type { ResolvedUrl } from '../endpoints/api';
import { exactOrigins, isAllowedOrigin } from '../endpoints/origins';
import {
  leadsTo,
  parseHttpUrl,
  pathsNamedBy,
  resolveUrl,
  servedPath,
  serviceNamedBy,
  type UrlKind,
} from '../endpoints/urls';
import { GATEWAYS, HTTP_ROUTES, type HttpRoute } from '../gateway/kinds';
import { covers, hasPrefix, hostnamesOf, isDecidable, trimSlash } from '../gateway/matching';
import { routeFault } from '../gateway/schemas';
import { compareAge, type Ref } from '../kube/object';
import { isOwnedBy, isWrittenBeside, ownerNameOf, pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import {
  acceptanceOf,
  findEntryPoint,
  isAttached,
  reachesSharedServer,
  type Acceptance,
  type EntryPoint,
  type PathRule,
  type Request,
} from './entry-point';
import { hostPathOf } from './host-path';
import type { Network } from './network';

/** Every client asks for this first, so it stands for a control plane's traffic. */
export const FIRST_REQUEST = '/api';

/** Why the route that is meant to carry a control plane's traffic does not. */
export type Obstacle =
  | { problem: 'NoGatewayApi' }
  | { problem: 'RouteMissing'; gateway: Ref }
  | { problem: 'RouteMalformed'; route: HttpRoute; fault: string }
  | { problem: 'NoParent' | 'OtherListener'; route: HttpRoute }
  | { problem: Exclude<Acceptance['reason'], 'Accepted'>; route: HttpRoute; gateway: Ref };

/** What becomes of a request. The hops and the findings both read this, so they cannot disagree. */
export interface Resolution {
  request: Request;
  entry: EntryPoint;
  /** The rule that takes the request, where a Gateway or an Ingress does. */
  winner?: PathRule;
  obstacle?: Obstacle;
  /** Others' routes that take some or all of the control plane's traffic somewhere else. */
  intruders: PathRule[];
  /** The path that the backend receives, where that can be known. */
  arrives?: string;
}

export function urlOf(controlPlane: ControlPlane, kind: UrlKind, { fleet }: Network): ResolvedUrl | undefined {
  const endpoint = fleet.endpointOf(controlPlane);
  const hasGateway = fleet.classOf(controlPlane)?.spec.gateway !== undefined;
  return endpoint && resolveUrl(endpoint, kind, { clusterPath: pathOf(controlPlane), hasGateway });
}

/** What a client sends first when its kubeconfig names this server. */
export function requestTo(server: string | null | undefined): Request | undefined {
  const url = parseHttpUrl(server);
  if (!url) return undefined;
  const base = trimSlash(url.pathname);
  url.pathname = base + FIRST_REQUEST;
  return { url, base };
}

export function resolveRequest(request: Request, network: Network, controlPlane?: ControlPlane): Resolution {
  if (!controlPlane || serviceNamedBy(request.url)) return follow(request, findEntryPoint(request, network));

  const host = request.url.hostname;
  const own = ownRoutes(controlPlane, request, network).sort(compareAge);
  const parents = own.flatMap((route) => (routeFault(route) ? [] : acceptanceOf(route, network)));
  const ofClass = classGatewayFor(controlPlane, host, network);
  const expected = own.length > 0 ? parents.map(({ gateway }) => gateway) : ofClass ? [ofClass] : [];
  const entry = findEntryPoint(request, network, expected);

  const { winner, ahead = [], candidates = [] } = 'candidates' in entry ? entry : {};
  const isOwn = ({ object }: PathRule): boolean =>
    isOwnedBy(object, controlPlane.metadata) ||
    own.some((route) => route === object) ||
    (own.length === 0 && isWrittenBeside(object, controlPlane.metadata));
  const isHarmless = (candidate: PathRule): boolean =>
    isOwn(candidate) ||
    (!ownerNameOf(candidate.object) && deliversTo(pathOf(controlPlane), candidate, request, network));
  const intruders = [...ahead, ...(winner ? [winner] : [])].filter((candidate) => !isHarmless(candidate));

  const isCarried = candidates.some(isOwn) || (winner !== undefined && isHarmless(winner));
  const obstacle = isCarried ? undefined : obstacleTo(own[0], ofClass, entry, network);
  return { ...follow(request, entry), intruders, obstacle };
}

/** Its own routes for this host: those that it owns, or failing that those written by hand for it. */
function ownRoutes({ metadata }: ControlPlane, { url: { hostname }, base }: Request, network: Network): HttpRoute[] {
  const owned = network
    .routesOwnedBy(metadata)
    .filter((route) => routeFault(route) || hostnamesOf(route).some((pattern) => covers(pattern, hostname)));
  if (owned.length > 0) return owned;
  return network
    .routesOn(hostPathOf(hostname, base))
    .filter((route) => isWrittenBeside(route, metadata) && hostnamesOf(route).includes(hostname));
}

export function follow(request: Request, entry: EntryPoint): Resolution {
  const { pathname } = request.url;
  if (!('candidates' in entry)) return { request, entry, intruders: [], arrives: pathname };
  return { request, entry, winner: entry.winner, intruders: [], arrives: entry.winner?.forward(pathname) };
}

function classGatewayFor(controlPlane: ControlPlane, host: string, { fleet }: Network): Ref | undefined {
  return fleet.hostOf(controlPlane) === host ? fleet.classOf(controlPlane)?.spec.gateway?.parentRef : undefined;
}

/** A platform's one route for every `/clusters/` path is not a control plane's own, and does it no harm. */
function deliversTo(clusterPath: string, candidate: PathRule, { url, base }: Request, network: Network): boolean {
  const sample = candidate.matches || !isDecidable(candidate.path) || !hasPrefix(candidate.path.value, base);
  const requested = sample ? url.pathname : candidate.path.value;
  // Where the rewrite cannot be known, only the backend is held against it.
  const arrives = candidate.forward(requested) ?? servedPath(clusterPath);
  return reachesSharedServer(candidate, network) && hasPrefix(arrives, servedPath(clusterPath));
}

function obstacleTo(
  route: HttpRoute | undefined,
  ofClass: Ref | undefined,
  entry: EntryPoint,
  network: Network,
): Obstacle | undefined {
  const availability = [HTTP_ROUTES, GATEWAYS].map((resource) => network.availabilityOf(resource));
  if (availability.includes('unreadable')) return undefined;
  if (!route) {
    if (!ofClass) return undefined;
    return availability.includes('absent')
      ? { problem: 'NoGatewayApi' }
      : { problem: 'RouteMissing', gateway: ofClass };
  }
  const fault = routeFault(route);
  if (fault) return { problem: 'RouteMalformed', route, fault };
  const parents = acceptanceOf(route, network);
  const parent = parents.find(({ reason }) => reason === 'Accepted') ?? parents[0];
  if (!parent) return { problem: 'NoParent', route };
  if (parent.reason !== 'Accepted') return { problem: parent.reason, route, gateway: parent.gateway };
  const onListener = entry.via === 'gateway' && isAttached(route, entry.gateway.metadata, entry.listener, network);
  return onListener ? undefined : { problem: 'OtherListener', route };
}

/**
 * What Planedeck may send to a resolved URL. To `elsewhere`, nothing: on kplane any request makes the cluster that it
 * names. To `unknown`, no credential: something other than the shared API server may receive it.
 */
export function destinationOf(
  { request, winner, intruders, arrives }: Resolution,
  clusterPath: string,
  network: Network,
  origins: string[],
): 'own' | 'unknown' | 'elsewhere' {
  if (intruders.length > 0 || pathsNamedBy(arrives ?? '').some((named) => named !== clusterPath)) return 'elsewhere';
  if (winner && !reachesSharedServer(winner, network)) return 'unknown';
  const isTraced = winner !== undefined && arrives === servedPath(clusterPath) + FIRST_REQUEST;
  const isNamedExactly = isAllowedOrigin(request.url, exactOrigins(origins));
  return isTraced || isNamedExactly || leadsTo(request.url.origin + request.base, clusterPath) ? 'own' : 'unknown';
}
