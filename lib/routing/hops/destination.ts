import { pathsNamedBy, servedPath } from '../../endpoints/urls';
import { pathProblems } from '../../guards/path';
import type { ControlPlane } from '../../schemas/kplane';
import { FIRST_REQUEST, type Resolution } from '../resolution';
import { hop, type Hop } from '../hop';
import type { Network } from '../network';

/* Where in the shared API server a request ends. */

/** The cluster path that the shared API server reads from a request. */
export function clusterPathAt(path: string | undefined): string | undefined {
  return /^\/clusters\/([^/]+)\/control-plane(?:\/|$)/.exec(path ?? '')?.[1];
}

/** `written` is the URL before parsing, which tidies away a `..` that the operator would send as it is. */
export function pathHop({ arrives, entry }: Resolution, clusterPath: string, written: string): Hop {
  const own = servedPath(clusterPath);
  const named = pathsNamedBy(arrives ?? '');
  const value = arrives?.endsWith(FIRST_REQUEST) ? arrives.slice(0, -FIRST_REQUEST.length) || '/' : (arrives ?? own);
  const broken = (reason: string, fix: string): Hop => hop('path', 'broken', value, reason, { fix });

  const endAtOwn = `Make the URL or the rewrite end at ${own}.`;
  if ([...named, ...pathsNamedBy(written)].some((path) => path !== clusterPath))
    return broken("It names a cluster path that is not this control plane's.", endAtOwn);
  if (pathsNamedBy(written).length > 1) {
    return broken(
      `The cluster path is in the URL twice. The operator appends it to any URL that lacks ${own}.`,
      `Make the Endpoint's URL a bare origin, or have it end at ${own}.`,
    );
  }
  if (named.length > 1) {
    return broken(
      'The cluster path is there twice: the URL holds it, and the rewrite adds it again.',
      `Add a rule to the route that passes ${own} through unchanged.`,
    );
  }
  if (arrives === own + FIRST_REQUEST) return hop('path', 'ok', own, "It ends at this control plane's own path, once.");
  if (arrives === undefined || entry.via === 'nothing') {
    return hop(
      'path',
      'unknown',
      value,
      'What the shared API server receives depends on something that cannot be read.',
    );
  }
  return named.length === 0
    ? broken("It has no cluster path, so it reaches the shared server's root.", `Rewrite the prefix to ${own}.`)
    : broken(`Requests do not arrive directly under ${own}.`, endAtOwn);
}

export function partitionOf(clusterPath: string): string {
  return `/registry/…/clusters/${clusterPath}/`;
}

export function storageHop(controlPlane: ControlPlane, clusterPath: string, { fleet }: Network): Hop {
  const [problem] = pathProblems(controlPlane, { claims: fleet.claims, fleet });
  return problem
    ? hop('storage', 'broken', partitionOf(clusterPath), problem.message, {
        fix: 'Delete nothing yet. Its finding says whether this control plane stays or has to go.',
      })
    : hop('storage', 'ok', partitionOf(clusterPath), 'No other control plane uses these etcd keys.');
}
