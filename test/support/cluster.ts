import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { CLUSTER_ROLE_BINDINGS } from '@/lib/kube/resources';
import { bindRole } from '@/lib/install/roles';
import { startKubernetes } from '@/server/sandbox/kubernetes';
import { freePort } from '@/server/sandbox/ports';
import { apiAs } from './api';
import { addServiceAccount } from './chart';
import { removeDirectory, scratchDirectory, startDashboard } from './cli';
import { binaries, clientFor } from './kube';

/**
 * A real, empty Kubernetes with no operator. `admin` is a cluster admin, and the users named here have a
 * token and no rights. `planedeck` is the service account that the Helm chart makes with these values, if any are given.
 */
export async function startCluster({
  users = [],
  programs = undefined,
  tokens: given = {},
  flags = [],
  values = {},
} = {}) {
  const directory = scratchDirectory();
  const tokens = {
    ...Object.fromEntries(['admin', ...users].map((user) => [user, randomUUID()])),
    ...given,
  };
  const kubernetes = await startKubernetes({
    directory,
    binaries: programs ?? (await binaries()),
    port: await freePort(),
    tokens,
    flags,
  });
  const { admin } = kubernetes.apiServer;
  await admin.create(CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'User', name: 'admin' }));
  if (values) tokens.planedeck = await addServiceAccount(admin, values);

  const kubeconfigs = {};
  for (const [user, token] of Object.entries(tokens))
    kubeconfigs[user] = await kubernetes.saveKubeconfig(`${user}.kubeconfig`, user, { token });

  const dashboards = [];
  const stopDashboards = () => Promise.all(dashboards.splice(0).map((dashboard) => dashboard.stop()));
  return {
    kubernetes,
    directory,
    admin,
    tokens,
    kubeconfigs,
    clientOf: (user: string) => clientFor(readFileSync(kubeconfigs[user], 'utf8')),
    /** Starts `planedeck serve`, by default as the chart's service account. It gives roles without a webhook too. */
    async serve(args = [], { kubeconfig = kubeconfigs['planedeck'], env = {} } = {}) {
      const dashboard = await startDashboard(['serve', '--kubeconfig', kubeconfig, '--without-webhook', ...args], env);
      dashboards.push(dashboard);
      return Object.assign(dashboard, { as: (user: string) => apiAs(dashboard.url, tokens[user]) });
    },
    stopDashboards,
    async stop() {
      await stopDashboards();
      await kubernetes.stop();
      removeDirectory(directory);
    },
  };
}
