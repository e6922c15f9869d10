import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { serveWebhook, type WebhookConfig } from '../admission/server';
import { Cluster } from '../cluster/cluster';
import { Manager } from '../cluster/manager';
import { withoutWrites, type Clients } from '../kube/clients';
import { Authenticator } from '../sign-in/authenticator';
import type { Config } from './config';
import { FEATURES } from './features';
import { front, type Pages } from './front';
import { addGauges } from './gauges';
import { Metrics } from './metrics';
import { observed } from './observe';
import { apiRouter } from './router';

/** One running Planedeck: a management cluster, and what the process adds to it. */
export interface App {
  manager: Manager;
  auth: Authenticator;
  metrics: Metrics;
  /** Answers health checks and the API, and passes the rest to `pages`. */
  listener(pages?: Pages): RequestListener;
  serveWebhook(webhook: WebhookConfig): ReturnType<typeof serveWebhook>;
}

/** `extend` may add features of its own before the watches start. Stop it with `manager.stop()`. */
export function startApp(config: Config, clients: Clients, extend?: (manager: Manager) => void): App {
  const manager = new Manager(config.readOnly ? withoutWrites(clients) : clients, config);
  const auth = new Authenticator(manager, config);
  for (const feature of FEATURES) manager.use(feature);
  extend?.(manager);
  const metrics = new Metrics();
  addGauges(metrics, manager);
  manager.start();

  // Next.js needs the global Request and Response as they are.
  const api = getRequestListener(apiRouter(manager.use(Cluster), auth).fetch, { overrideGlobalObjects: false });
  return {
    manager,
    auth,
    metrics,
    listener: (pages) => observed(config, metrics, front(manager, auth, api, pages)),
    serveWebhook: (webhook) => serveWebhook(config.host, webhook, manager, (labels) => metrics.admissions.inc(labels)),
  };
}
