import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isLoopback } from '@/lib/kube/dns';
import { startApp, type App } from '../app/app';
import type { Config } from '../app/config';
import { openWebServer } from '../app/web-server';
import type { Clients } from '../kube/clients';
import type { Lifetime } from './lifetime';

/** This code runs bundled, from `<root>/dist`. */
const PACKAGE_ROOT = dirname(dirname(fileURLToPath(import.meta.url)));

interface Dashboard {
  url: string;
  /** Resolves once the cache is full. */
  start(config: Config, clients: Clients): Promise<App & { ports: { webhook?: number; metrics?: number } }>;
}

/** Takes the port and begins loading the pages, while the caller gets a cluster ready. */
export async function openDashboard(host: string, port: number, { defer, signal }: Lifetime): Promise<Dashboard> {
  const web = await openWebServer(host, port, signal);
  const prepared = web.prepare(PACKAGE_ROOT);
  // It is awaited in `start`, which a failure elsewhere may never reach.
  prepared.catch(() => undefined);
  return {
    url: web.url,
    async start(config, clients) {
      const app = startApp({ ...config, listeningAt: isLoopback(host) ? web.url : undefined }, clients);
      // Stop both at once, because the server waits for open streams, which end only when the manager stops.
      defer(() => Promise.all([web.close(), app.manager.stop()]));
      const metrics = config.metricsPort === undefined ? undefined : await app.metrics.serve(host, config.metricsPort);
      defer(() => metrics?.close());
      const webhook = config.webhook && (await app.serveWebhook(config.webhook));
      defer(() => webhook?.close());
      await prepared;
      web.serve(app);
      await app.manager.watches.untilStarted(signal);
      signal.throwIfAborted();
      return { ...app, ports: { webhook: webhook?.port, metrics: metrics?.port } };
    },
  };
}
