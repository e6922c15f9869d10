import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { CLUSTER_ROLE_BINDINGS, ROLE_BINDINGS } from '@/lib/kube/resources';
import { bindRole } from '@/lib/rbac/roles';
import { STATE_NAMESPACE } from '@/lib/state';
import { createWithNamespace } from '@/server/kube/create';
import { startKubernetes } from '@/server/sandbox/kubernetes';
import { freePort } from '@/server/sandbox/ports';
import { apiAs } from './api';
import { removeDirectory, scratchDirectory, startDashboard } from './cli';
import { binaries, clientFor } from './kube';

/**
 * A real, empty Kubernetes with no operator. `admin` is a cluster admin, `planedeck` is bound to the service roles
 * once they are installed, and the users named here have a token and no rights.
 */
export async function startCluster({ users = [], programs = undefined, tokens: given = {} } = {}) {
  const directory = scratchDirectory();
  const tokens = {
    ...Object.fromEntries(['admin', 'planedeck', ...users].map((user) => [user, randomUUID()])),
    ...given,
  };
  const kubernetes = await startKubernetes({
    directory,
    binaries: programs ?? (await binaries()),
    port: await freePort(),
    tokens,
  });
  const { admin } = kubernetes.apiServer;
  await admin.create(CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'User', name: 'admin' }));
  await admin.create(CLUSTER_ROLE_BINDINGS, bindRole('planedeck-service', { kind: 'User', name: 'planedeck' }));
  await createWithNamespace(
    admin,
    ROLE_BINDINGS,
    bindRole('planedeck-state', { kind: 'User', name: 'planedeck' }, STATE_NAMESPACE),
  );

  const kubeconfigs = {};
  for (const [user, token] of Object.entries(tokens))
    kubeconfigs[user] = await kubernetes.saveKubeconfig(`${user}.kubeconfig`, user, { token });

  const dashboards = [];
  return {
    kubernetes,
    directory,
    admin,
    tokens,
    kubeconfigs,
    clientOf: (user: string) => clientFor(readFileSync(kubeconfigs[user], 'utf8')),
    /** Starts `planedeck serve`, by default with nothing but the service roles. */
    async serve(args = [], { kubeconfig = kubeconfigs['planedeck'], env = {} } = {}) {
      const dashboard = await startDashboard(['serve', '--kubeconfig', kubeconfig, ...args], env);
      dashboards.push(dashboard);
      return Object.assign(dashboard, { as: (user: string) => apiAs(dashboard.url, tokens[user]) });
    },
    async stop() {
      await Promise.all(dashboards.map((dashboard) => dashboard.stop()));
      await kubernetes.stop();
      removeDirectory(directory);
    },
  };
}
