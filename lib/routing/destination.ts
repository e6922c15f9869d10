import { leadsTo, pathsNamedBy, servedPath } from '../endpoints/urls';
import { FIRST_REQUEST, type Resolution } from './resolution';
import type { Network } from './network';
import { exactOrigins, isAllowedOrigin } from '../endpoints/origins';
import { reachesSharedServer } from './entry-point';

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
