import { getRequestListener } from '@hono/node-server';
import { streamProtocol } from '@/lib/access/headers';
import { PROXY_ROOT } from '@/lib/access/request';
import { ProxyCertificate } from '../access/certificate';
import { Entitlements } from '../access/entitlements';
import { RecentActivity } from '../activity/recent';
import { AdmittedWrites } from '../admission/admitted';
import { serveWebhook, type WebhookConfig } from '../admission/server';
import { Vouchers } from '../admission/vouchers';
import { Auditor } from '../audit/auditor';
import { Exposures } from '../audit/exposures';
import { BulkChanges } from '../bulk/changes';
import { ClaimKeeper } from '../claims/keeper';
import { Actors } from '../cluster/actor';
import { Cluster } from '../cluster/cluster';
import { Manager, type Feature } from '../cluster/manager';
import { Expirer } from '../control-planes/expirer';
import { ControlPlaneTable } from '../fleet/list';
import { DeletionLog } from '../deleted/log';
import { ManagedEndpoints } from '../endpoints/managed-endpoints';
import { Purges } from '../findings/purges';
import type { Site } from '../http/server';
import { withoutWrites, type Clients } from '../kube/clients';
import { MigrationFollower } from '../migration/follow';
import { OrganisationReconciler } from '../organisations/reconciler';
import { KubernetesProxy } from '../proxy/proxy';
import { ResolutionJournals } from '../shared-paths/journals';
import { Authenticator } from '../sign-in/authenticator';
import { SnapshotKeeper } from '../snapshots/keeper';
import { SnapshotRunner } from '../snapshots/runner';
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
  Exposures,
  Tenants,
  OrganisationReconciler,
  RecentActivity,
  AdmittedWrites,
  BulkChanges,
  Installation,
  MigrationFollower,
  KubernetesProxy,
  ProxyCertificate,
  Entitlements,
  DeletionLog,
  Expirer,
  Purges,
  ResolutionJournals,
  SnapshotRunner,
  SnapshotKeeper,
];

/** One running Planedeck: a management cluster, and what the process adds to it. */
export interface App {
  manager: Manager;
  auth: Authenticator;
  metrics: Metrics;
  /** Answers health checks, the API and the proxy, and passes the rest to `pages`. */
  site(pages?: Pages): Site;
  serveWebhook(webhook: WebhookConfig): ReturnType<typeof serveWebhook>;
}

/** `extend` may add features of its own before the watches start. Stop it with `manager.stop()`. */
export function startApp(config: Config, clients: Clients, extend?: (manager: Manager) => void): App {
  const manager = new Manager(config.readOnly ? withoutWrites(clients) : clients, config);
  const auth = new Authenticator(manager, config);
  for (const feature of FEATURES) manager.use(feature);
  if (config.webhook) manager.use(Vouchers);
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
    site: (pages) => ({
      listener: observed(config, metrics, front(manager, auth, api, pages)),
      secureContext: () => manager.use(ProxyCertificate).secureContext(),
      upgrades: ({ url, headers }) => Boolean(url?.startsWith(PROXY_ROOT) && streamProtocol(headers)),
    }),
    serveWebhook: (webhook) => serveWebhook(config.host, webhook, manager, (labels) => metrics.admissions.inc(labels)),
  };
}
