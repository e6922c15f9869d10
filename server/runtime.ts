import { setMaxListeners } from 'node:events';
import { Activity } from './activity/activity';
import { Authenticator } from './auth/authenticator';
import { Logins } from './auth/logins';
import { RbacWatch } from './auth/rbac-watch';
import { runBackground } from './background';
import { Cache } from './cache/cache';
import { FleetWatch } from './cache/fleet-watch';
import type { Config } from './config';
import { Explorer } from './explore/explorer';
import { Auditor } from './findings/auditor';
import { FindingsCache } from './findings/cache';
import type { ManagementCluster } from './kube/cluster';
import { NoticeHub } from './notices/hub';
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
  auth: Authenticator;
  notices: NoticeHub;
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
  const auth = new Authenticator(cluster, logins, new RbacWatch(source.watches));
  const cache = new Cache(source);
  const notices = new NoticeHub(source, signal);
  const auditor = new Auditor(source, config, (ref) => notices.publish({ topic: 'control-plane', ...ref }));
  const { tenants, lead } = startTenants(cluster.service, source, config, notices, signal);
  const activity = new Activity(cluster.service, source, config.readOnly);

  const loops = [
    auditor.run(signal),
    source.watches.run(signal),
    config.readOnly ? undefined : runBackground(cluster.service, source, logins, signal, { lead, activity }),
  ];
  return {
    config,
    cluster,
    cache,
    findings: new FindingsCache(auditor, cache),
    tenants,
    activity,
    explorer: new Explorer(config),
    auth,
    notices,
    signal,
    async stop() {
      life.abort();
      await Promise.all(loops);
    },
  };
}
