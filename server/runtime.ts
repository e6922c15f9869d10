import { setMaxListeners } from 'node:events';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import type { Check } from '@/lib/status/checks';
import { Activity } from './activity/activity';
import { WebhookRegistration } from './admission/registration';
import { serveWebhook } from './admission/server';
import { addGauges } from './app/gauges';
import { Metrics } from './app/metrics';
import { Auditor } from './audit/auditor';
import { runBackground } from './background';
import { Cache } from './cache/cache';
import type { Caller } from './cluster/actor';
import { FleetWatch } from './cluster/fleet-watch';
import { NoticeHub } from './cluster/notices';
import { RbacWatch } from './cluster/rbac-watch';
import type { Config, WebhookConfig } from './config';
import { FindingsCache } from './findings/cache';
import type { ManagementCluster } from './kube/clients';
import { wakeOperator } from './operator/waker';
import { Explorer } from './shared-server/explorer';
import { SharedServerMonitor } from './shared-server/monitor';
import { SharedServer } from './shared-server/shared-server';
import { Authenticator } from './sign-in/authenticator';
import { Logins } from './sign-in/logins';
import { Provider } from './sign-in/provider';
import { checkInstallation } from './status/installation';
import { startTenants } from './tenants/start';
import type { Tenants } from './tenants/tenants';

/** What one running Planedeck shares between its requests. */
export interface Runtime {
  config: Config;
  cluster: ManagementCluster;
  cache: Cache;
  findings: FindingsCache;
  tenants: Tenants;
  activity: Activity;
  explorer: Explorer;
  sharedServer: SharedServer;
  auth: Authenticator;
  notices: NoticeHub;
  metrics: Metrics;
  admission: WebhookRegistration;
  serveWebhook(webhook: WebhookConfig): ReturnType<typeof serveWebhook>;
  checkInstallation(caller: Caller): Promise<Check[]>;
  /** Aborts when the process begins to stop. */
  signal: AbortSignal;
  stop(): Promise<void>;
}

export function startRuntime(config: Config, cluster: ManagementCluster): Runtime {
  const life = new AbortController();
  const { signal } = life;
  // Every watch and every open stream listens to it.
  setMaxListeners(0, signal);

  const source = new FleetWatch(cluster.service, config);
  const logins = new Logins(cluster.service, config.readOnly);
  const provider = config.oidc && new Provider(config.oidc);
  const rbac = new RbacWatch(source.watches, config);
  const auth = new Authenticator(cluster, logins, rbac, provider);
  const cache = new Cache(source);
  const notices = new NoticeHub(source, signal);
  const auditor = new Auditor(source, config, (ref) => notices.publish({ topic: 'control-plane', ...ref }));
  const { network, kubeconfigs } = auditor.audit.inputs;
  const sharedServer = new SharedServer(cluster, source.settings, network, config);
  const monitor = new SharedServerMonitor(sharedServer, network);
  const tenancy = startTenants(cluster.service, source, rbac, config, notices, signal);
  const activity = new Activity(cluster.service, source, config.readOnly);
  const admission = new WebhookRegistration(source.watches, () => notices.publish({ topic: 'session' }));
  const metrics = new Metrics();
  let term: AbortSignal | undefined;
  addGauges(metrics, { cache, audit: auditor.audit, notices, isLeader: () => term?.aborted === false });
  const lead = (begun: AbortSignal): void => {
    tenancy.lead((term = begun));
    wakeOperator(cluster.service, source, kubeconfigs, begun);
  };

  const loops = [
    auditor.run(signal),
    source.watches.run(signal),
    monitor.run(() => source.watches.hasStarted, signal),
    config.readOnly ? undefined : runBackground(cluster.service, source, logins, signal, { lead, activity, network }),
  ];
  return {
    config,
    cluster,
    cache,
    findings: new FindingsCache(auditor, cache),
    tenants: tenancy.tenants,
    activity,
    explorer: new Explorer(config),
    sharedServer,
    auth,
    notices,
    metrics,
    admission,
    serveWebhook: (webhook) =>
      serveWebhook(
        config.host,
        webhook,
        { service: cluster.service, source, allowedOrigins: config.allowOrigin ?? [] },
        metrics,
      ),
    async checkInstallation(caller) {
      await caller.require(PLATFORM_ADMIN);
      const isNamingFixed = config.naming !== undefined;
      return checkInstallation(
        { cluster, source, network, webhook: admission, monitor, isNamingFixed, provider },
        caller.client,
      );
    },
    signal,
    async stop() {
      life.abort();
      await Promise.all(loops);
    },
  };
}
