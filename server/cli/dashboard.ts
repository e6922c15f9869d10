import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openWebServer } from '../app/web-server';
import type { Config } from '../config';
import type { ManagementCluster } from '../kube/clients';
import { waitUntil } from '../process/timing';
import { startRuntime, type Runtime } from '../runtime';
import type { Lifetime } from './lifetime';

/** This code runs bundled, from `<root>/dist`. */
const PACKAGE_ROOT = dirname(dirname(fileURLToPath(import.meta.url)));

export interface Dashboard {
  url: string;
  /** Resolves once the cache is full. */
  start(
    config: Config,
    cluster: ManagementCluster,
  ): Promise<Runtime & { ports: { webhook?: number; metrics?: number } }>;
}

/** Takes the port and begins loading the pages, while the caller gets a cluster ready. */
export async function openDashboard(host: string, port: number, { defer, signal }: Lifetime): Promise<Dashboard> {
  const web = await openWebServer(host, port, signal);
  const prepared = web.prepare(PACKAGE_ROOT);
  // It is awaited in `start`, which a failure elsewhere may never reach.
  prepared.catch(() => undefined);
  return {
    url: web.url,
    async start(config, cluster) {
      const runtime = startRuntime(config, cluster);
      // Together: the open streams that would hold the server end with the runtime.
      defer(() => Promise.all([web.close(), runtime.stop()]));
      const metrics =
        config.metricsPort === undefined ? undefined : await runtime.metrics.serve(host, config.metricsPort);
      defer(() => metrics?.close());
      const webhook = config.webhook && (await runtime.serveWebhook(config.webhook));
      defer(() => webhook?.close());
      await prepared;
      web.serve(runtime);
      await waitUntil('the fleet to load', () => runtime.cache.watches.hasStarted, { timeoutMs: Infinity, signal });
      return { ...runtime, ports: { webhook: webhook?.port, metrics: metrics?.port } };
    },
  };
}
