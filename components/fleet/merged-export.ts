import { urlOf } from '@/lib/contract/client';
import { fleetResponseSchema } from '@/lib/fleet/api';
import type { Home } from '@/lib/links/link';
import { mergeFleetFiles, readFleetFile, type FleetFile } from '@/lib/links/merge-csv';
import { STATE_WORDS, type Answer } from '@/lib/links/standing';
import { askCluster, askForList } from '../api/ask-cluster';

/** A cluster of 100,000 control planes makes a file of about a quarter of this. */
const MAX_FILE_BYTES = 100_000_000;
const FILE_TIMEOUT_MS = 120_000;

async function fileOf({ origin }: Home, query: URLSearchParams): Promise<Answer<FleetFile>> {
  const url = urlOf('GET /control-planes.csv', { query });
  const file = await askCluster({
    origin,
    url,
    read: readFleetFile,
    maxBytes: MAX_FILE_BYTES,
    timeoutMs: FILE_TIMEOUT_MS,
  });
  if (file.reply?.rows.length !== 0) return file;
  // A user with no access gets an empty file too, and only the list tells which it is.
  const list = await askForList({ origin, url: urlOf('GET /control-planes', { query: { limit: 1 } }) }, () =>
    Promise.resolve(fleetResponseSchema),
  );
  return list.reply ? file : { state: list.state };
}

/** One file of all these clusters, or none. A file that lacked one would later pass for the whole. */
export async function exportClusters(clusters: Home[], query: Record<string, string>): Promise<Response> {
  const answers = await Promise.all(
    clusters.map(async (cluster) => ({
      cluster: cluster.name,
      ...(await fileOf(cluster, new URLSearchParams(query))),
    })),
  );
  const missing = answers.flatMap(({ cluster, state, reply }) =>
    reply ? [] : `${cluster} (${STATE_WORDS[state].toLowerCase()})`,
  );
  if (missing.length > 0)
    throw new Error(
      `Nothing was exported, since the file would lack ${missing.join(' and ')}. To export without a cluster, untick it in the list of clusters.`,
    );
  const files = answers.flatMap(({ cluster, reply }) => (reply ? { cluster, ...reply } : []));
  return new Response(mergeFleetFiles(files, query.sort), { headers: { 'Content-Type': 'text/csv' } });
}
