import { getRequestListener } from '@hono/node-server';
import { streamProtocol } from '@/lib/access/headers';
import { PROXY_ROOT } from '@/lib/access/request';
import { serveWebhook, type WebhookConfig } from '../admission/server';
import { Vouchers } from '../admission/registration';
import { Manager } from '../cluster/manager';
import type { Site } from '../http/server';
import { withoutWrites, type Clients } from '../kube/clients';
import { Authenticator } from '../sign-in/authenticator';
import type { Config } from './config';
import { withFirstPage } from './first-page';
import { front, observed, type Pages } from './front';
import { addGauges, Metrics } from './metrics';
import { apiRouter } from './router';
import { wireCluster, type WiredCluster } from './wire';

/** One running Planedeck: a management cluster, and what the process adds to it. */
export interface App extends WiredCluster {
  auth: Authenticator;
  metrics: Metrics;
  /** Answers health checks, the API and the proxy, and passes the rest to `pages`. */
  site(pages?: Pages): Site;
  serveWebhook(webhook: WebhookConfig): ReturnType<typeof serveWebhook>;
}

/** `extend` may add loops of its own before the watches start. Stop it with `manager.stop()`. */
export function startApp(config: Config, clients: Clients, extend?: (wired: WiredCluster) => void): App {
  const manager = new Manager(config.readOnly ? withoutWrites(clients) : clients, config);
  const wired = wireCluster(manager);
  const { cluster, actors, services, proxy, admitted } = wired;
  const auth = new Authenticator(manager, actors, services.grants, services.pipelines, config);
  const vouchers = config.webhook && new Vouchers(manager);
  extend?.(wired);
  const metrics = new Metrics();
  addGauges(metrics, wired);
  manager.start();

  const router = apiRouter(cluster, auth);
  // Next.js needs the global Request and Response as they are.
  const api = getRequestListener(router.fetch, { overrideGlobalObjects: false });
  return {
    ...wired,
    auth,
    metrics,
    site: (pages) => ({
      listener: observed(
        config,
        metrics,
        front(manager, proxy, auth, api, pages && { ...pages, handle: withFirstPage(router.fetch, pages.handle) }),
      ),
      secureContext: () => services.certificate.secureContext(),
      upgrades: ({ url, headers }) => Boolean(url?.startsWith(PROXY_ROOT) && streamProtocol(headers)),
    }),
    serveWebhook(webhook) {
      if (!vouchers) throw new Error('The webhook was not configured.');
      const count = (labels: { phase: string; result: string }): void => metrics.admissions.inc(labels);
      return serveWebhook(config.host, webhook, manager, { ...services, admitted, vouchers }, count);
    },
  };
}
