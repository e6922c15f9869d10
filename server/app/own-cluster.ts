import { namedCluster } from '@/lib/links/named';
import { OWN_CLUSTER_HEADER, type OwnCluster } from '@/lib/links/own';
import type { Pages } from './front';

/** Tells the pages the cluster's name and colour, so that they are in the first byte, and there before any sign-in. */
export function withOwnCluster(config: Parameters<typeof namedCluster>[0], pages: Pages['handle']): Pages['handle'] {
  const named = namedCluster(config);
  const value = named ? JSON.stringify({ name: named.name, colour: named.colour } satisfies OwnCluster) : '';
  return (request, response) => {
    // It is set even without a name, to replace any that the client sent.
    request.headers[OWN_CLUSTER_HEADER] = value;
    return pages(request, response);
  };
}
