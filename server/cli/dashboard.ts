import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { isLoopback } from '@/lib/kube/dns';
import { startApp, type App } from '../app/app';
import type { Config } from '../app/config';
import { openWebServer } from '../app/web-server';
import type { Clients } from '../kube/clients';
import { sleep } from '../process/timing';
import type { Lifetime } from './lifetime';

/** This code runs bundled, from `<root>/dist`. */
const PACKAGE_ROOT = dirname(dirname(fileURLToPath(import.meta.url)));

interface Dashboard {
  url: string;
  /** Begins to load the pages ahead of `start`, for a caller whose cluster takes a while. */
  loadPages(): void;
  /** Resolves once the cache is full. */
  start(config: Config, clients: Clients): Promise<App & { ports: { webhook?: number; metrics?: number } }>;
}

/**
 * By how many percent the heap may outgrow what is alive before it is collected. On a machine with memory to spare, V8
 * would let it grow to four times that. While the fleet loads there is little garbage, and collecting would only delay it.
 */
const HEAP_GROWTH = { loading: 400, serving: 12 };
/** About as long as it takes for the first lists to leave. The API server then works on them while the pages load. */
const LISTS_FIRST_MS = 250;

/** V8 reads the growth only when it collects, so without a collection the limit for loading would still hold. */
function settleHeap(): void {
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH.serving}`);
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
}

/** Takes the port, while the caller gets a cluster ready. */
export async function openDashboard(host: string, port: number, { defer, signal }: Lifetime): Promise<Dashboard> {
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH.loading}`);
  const web = await openWebServer(host, port, signal);
  let prepared: Promise<void> | undefined;
  const prepare = (): Promise<void> => (prepared ??= web.prepare(PACKAGE_ROOT));
  return {
    url: web.url,
    // It is awaited in `start`, which a failure elsewhere may never reach.
    loadPages: () => void prepare().catch(() => undefined),
    async start(config, clients) {
      const app = startApp({ ...config, listeningAt: isLoopback(host) ? web.url : undefined }, clients);
      // Stop both at once, because the server waits for open streams, which end only when the manager stops.
      defer(() => Promise.all([web.close(), app.manager.stop()]));
      const metrics = config.metricsPort === undefined ? undefined : await app.metrics.serve(host, config.metricsPort);
      defer(() => metrics?.close());
      const webhook = config.webhook && (await app.serveWebhook(config.webhook));
      defer(() => webhook?.close());
      const started = app.manager.watches.untilStarted(signal);
      await Promise.race([started, sleep(LISTS_FIRST_MS, signal)]);
      await prepare();
      web.serve(app);
      await started;
      signal.throwIfAborted();
      setTimeout(settleHeap);
      return { ...app, ports: { webhook: webhook?.port, metrics: metrics?.port } };
    },
  };
}
