import { pathsNamedBy } from '../endpoints/urls';
import { hostnamesOf, isDecidable, matchesOf, pathMatchOf, rulesOf, type PathMatch } from '../gateway/matching';
import { routeFault } from '../gateway/schemas';
import type { HttpRoute } from '../gateway/kinds';
import { pathsOf } from './ingress';
import type { Ingress } from './kinds';

/**
 * A hostname and the cluster path that a URL or a match names, if any. Thousands of routes may share one hostname and
 * differ only in that path, so indexing by both is what keeps a lookup, and the effect of a change, small.
 */
export interface HostPath {
  hostname: string;
  clusterPath: string;
}

export function hostPathOf(hostname: string, path: string): HostPath {
  return { hostname, clusterPath: pathsNamedBy(path)[0] ?? '' };
}

function hostPathOfMatch(hostname: string, match: PathMatch): HostPath {
  return hostPathOf(hostname, isDecidable(match) ? match.value : '');
}

export function routeHostPaths(route: HttpRoute): HostPath[] {
  if (routeFault(route)) return [];
  const matches = rulesOf(route).flatMap(matchesOf).map(pathMatchOf);
  return hostnamesOf(route).flatMap((hostname) => matches.map((match) => hostPathOfMatch(hostname, match)));
}

export function ingressHostPaths(ingress: Ingress): HostPath[] {
  return pathsOf(ingress).map(({ hostname, path }) => hostPathOfMatch(hostname, path));
}

/** The keys to file something under. */
export function keysOfHostPath({ hostname, clusterPath }: HostPath): string[] {
  return [hostname, `${hostname}/${clusterPath}`];
}

/** The keys under which everything that overlaps it is filed. One that names no path overlaps its whole host. */
export function keysOverlapping({ hostname, clusterPath }: HostPath): string[] {
  return clusterPath ? [`${hostname}/`, `${hostname}/${clusterPath}`] : [hostname];
}
