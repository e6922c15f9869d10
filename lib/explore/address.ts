import { parseHttpUrl, servedPath, withClusterPath } from '../endpoints/urls';
import { AppError } from '../errors';
import { checkRefusal } from '../endpoints/origins';

/**
 * Which of a kubeconfig's servers Planedeck may send its token to. A URL must spell out the control plane's own path:
 * where a gateway's bare hostname leads is up to whichever route claimed it first.
 */
export function addressesOf(servers: string[], clusterPath: string, allowed: string[]): string[] {
  const own = servers.flatMap((server) => {
    const url = parseHttpUrl(server);
    if (url?.protocol !== 'https:') return [];
    // Built from its parts, so that credentials or a query in the URL are not sent.
    const address = url.origin + url.pathname.replace(/\/$/, '');
    const expected = [
      url.origin + servedPath(clusterPath),
      ...allowed.map((base) => withClusterPath(base, clusterPath)),
    ];
    return expected.includes(address) ? [address] : [];
  });
  const usable = [...new Set(own)].filter((address) => !checkRefusal(address, clusterPath, allowed));
  if (usable.length > 0) return usable;
  throw new AppError(
    'OriginNotAllowed',
    (own[0] && checkRefusal(own[0], clusterPath, allowed)) ??
      `Its kubeconfig has no https URL with the path ${servedPath(clusterPath)}, so Planedeck does not connect.`,
  );
}
