import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { RecentActivity } from '../activity/recent';
import { serveWebhook, type WebhookConfig } from '../admission/server';
import { Auditor } from '../audit/auditor';
import { ClaimKeeper } from '../claims/keeper';
import { Actors } from '../cluster/actor';
import { Cluster } from '../cluster/cluster';
import { Manager, type Feature } from '../cluster/manager';
import { ControlPlaneTable } from '../control-planes/list';
import { ManagedEndpoints } from '../endpoints/managed-endpoints';
import { withoutWrites, type Clients } from '../kube/clients';
import { MigrationFollower } from '../migration/follow';
import { Authenticator } from '../sign-in/authenticator';
import { Installation } from '../status/installation';
import { Tenants } from '../tenants/tenants';
import type { Config } from './config';
import { front, type Pages } from './front';
import { addGauges, Metrics } from './metrics';
import { observed } from './observe';
import { apiRouter } from './router';

/** What runs on a management cluster. Each adds its own watches and loops, and the features that it builds on. */
const FEATURES: Feature<unknown>[] = [
  Cluster,
  Actors,
  ControlPlaneTable,
  ClaimKeeper,
  ManagedEndpoints,
  Auditor,
  Tenants,
  RecentActivity,
  Installation,
  MigrationFollower,
];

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
