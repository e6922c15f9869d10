import { pathsNamedBy } from '../endpoints/urls';
import { hostnamesOf } from '../gateway/hostnames';
import { pathMatchOf, type PathMatch } from '../gateway/paths';
import { isDecidable, matchesOf, rulesOf } from '../gateway/precedence';
import { routeFault } from '../gateway/schemas';
import type { HttpRoute } from '../gateway/types';
import { pathsOf } from './ingress';
import type { Ingress } from './kinds';

/**
 * A hostname and the cluster path that a URL or a match names, if any. Thousands of routes may share one hostname and
 * differ only in that path, so indexing by lane is what keeps a lookup, and the effect of a change, small.
 */
export interface Lane {
  hostname: string;
  clusterPath: string;
}

export function laneOf(hostname: string, path: string): Lane {
  return { hostname, clusterPath: pathsNamedBy(path)[0] ?? '' };
}

function laneOfMatch(hostname: string, match: PathMatch): Lane {
  return laneOf(hostname, isDecidable(match) ? match.value : '');
}

export function lanesOfRoute(route: HttpRoute): Lane[] {
  if (routeFault(route)) return [];
  const matches = rulesOf(route).flatMap(matchesOf).map(pathMatchOf);
  return hostnamesOf(route).flatMap((hostname) => matches.map((match) => laneOfMatch(hostname, match)));
}

export function lanesOfIngress(ingress: Ingress): Lane[] {
  return pathsOf(ingress).map(({ hostname, path }) => laneOfMatch(hostname, path));
}

/** The keys to file something under. */
export function keysOfLane({ hostname, clusterPath }: Lane): string[] {
  return [hostname, `${hostname}/${clusterPath}`];
}

/** The keys under which everything that overlaps a lane is filed. One that names no path overlaps its whole host. */
export function keysOverlapping({ hostname, clusterPath }: Lane): string[] {
  return clusterPath ? [`${hostname}/`, `${hostname}/${clusterPath}`] : [hostname];
}
