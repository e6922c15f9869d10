import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { AppError } from '@/lib/errors';
import { bindRole } from '@/lib/install/roles';
import { SIGNING_KEYS } from '@/lib/kplane';
import { CLUSTER_ROLE_BINDINGS, LEASES, SECRETS } from '@/lib/kube/resources';
import type { Config } from '../app/config';
import { LEADER_LEASE } from '../cluster/manager';
import { applyRoles, installOwnCrds } from '../installation/install';
import { clientsFor, type Clients } from '../kube/clients';
import { writePrivateJson } from '../process/files';
import { childOf } from '../process/timing';
import { resolveBinaries } from './binaries';
import { addIngressConfig, startRouter } from './router';
import { startKubernetes, type Kubernetes } from './kubernetes';
import { groupsOf, lockDirectory, NEWCOMERS, prepareState, saveState, usersOf } from './data-folder';
import { CONTROLLERS_AT_ONCE, prepareControllersNamespace, runDeployments } from './deployments';
import { finalizeNamespaces } from './namespace-finalizer';
import { OPERATOR_PROFILE } from './operator/context';
import { OPERATOR_LEASE_REF, runOperator } from './operator/operator';
import { SCENARIOS, type ScenarioName } from './scenarios';
import { preparePipelinesNamespace } from './pipelines';
import { ADMIN_USER, seed, SERVICE_USER } from './seed';
import { VirtualClusters } from './virtual-clusters';
import { registerWebhook } from './webhook';

export interface SandboxOptions {
  directory: string;
  /** Unset means what the folder holds, and for a new one `demo`. */
  scenario?: ScenarioName;
  say(line: string): void;
  /** Registers something to do on the way out. The last registered runs first. */
  defer(cleanUp: () => unknown): void;
  signal: AbortSignal;
}

export interface Sandbox {
  kubernetes: Kubernetes;
  cluster: Clients;
  /** Ordinary settings: the dashboard does not know that it is in a sandbox. */
  config: Pick<
    Config,
    | 'naming'
    | 'sharedApiUrl'
    | 'externalApiUrl'
    | 'inheritRbac'
    | 'selfServiceGroup'
    | 'signInUsers'
    | 'webhook'
    | 'controllersAtOnce'
  >;
  kubeconfig: string;
  kubectl?: string;
  crashed: Promise<AppError>;
  /** Points the API server at the webhook, or without a port away from an earlier run's. */
  registerWebhook(port: number | undefined): Promise<void>;
  /** Writes sandbox.json, which tells scripts that everything is ready. */
  announce(url: string): Promise<void>;
}

export async function startSandbox({ directory, scenario, say, defer, signal }: SandboxOptions): Promise<Sandbox> {
  defer(await lockDirectory(directory));
  const announcement = join(directory, 'sandbox.json');
  await rm(announcement, { force: true });
  defer(() => rm(announcement, { force: true }));

  const state = await prepareState(directory, scenario, say);
  const tokenOf = (user: string): string => state.tokens[user] ?? '';
  const binaries = await resolveBinaries({ say, signal });

  say('Starting etcd and kube-apiserver.');
  const kubernetes = await startKubernetes({
    directory,
    binaries,
    port: state.ports.apiServer,
    tokens: state.tokens,
    groups: groupsOf(state.scenario),
    signal,
  });
  defer(() => kubernetes.stop());
  const { pki, apiServer } = kubernetes;
  const client = apiServer.admin;
  const clusters = new VirtualClusters(kubernetes);
  const router = await startRouter(clusters, pki, state.ports.router, client);
  defer(() => router.close());

  await applyRoles(client);
  await client.apply(CLUSTER_ROLE_BINDINGS, bindRole('planedeck-inherit-rbac', { kind: 'User', name: SERVICE_USER }));
  // On every start, for a folder that an earlier release seeded.
  await installOwnCrds(client);
  await addIngressConfig(client);
  await prepareControllersNamespace(client);
  await preparePipelinesNamespace(client, SERVICE_USER);
  if (!state.seeded) {
    await seed(SCENARIOS[state.scenario as ScenarioName], { client, clusters, routerUrl: router.url });
    await saveState(directory, { ...state, seeded: true });
  }
  const caBase64 = await readFile(pki.caFile, 'base64');
  // Where `kplane up` leaves it, so that the dashboard has to find it as on a real installation.
  const { key, ...signingKeys } = SIGNING_KEYS;
  await client.apply(SECRETS, { metadata: signingKeys, data: { [key]: caBase64 } });
  // Whoever held these ended with the last run. If that was killed, they would otherwise be waited out.
  await Promise.all([LEADER_LEASE, OPERATOR_LEASE_REF].map((lease) => client.delete(LEASES, lease)));

  const controllers = await kubernetes.startControllers();
  if (!controllers) {
    say(
      'kube-controller-manager was not found, so garbage collection and resource quotas are off. Namespaces are still finalized.',
    );
  }
  const life = childOf(signal);
  const logFile = join(directory, 'logs', 'operator.log');
  const loops = [
    runOperator({ client, clusters, router: { url: router.url, caBase64 }, logFile }, life.signal),
    runDeployments(kubernetes, join(directory, 'pods'), life.signal),
    controllers ? undefined : finalizeNamespaces(client, life.signal),
  ];
  defer(() => {
    life.abort();
    return Promise.all(loops);
  });

  const signInUsers = Object.entries(usersOf(state.scenario)).map(([name, description]) => ({
    name,
    description,
    token: tokenOf(name),
  }));
  const kubeconfig = await kubernetes.saveKubeconfig('admin.kubeconfig', ADMIN_USER, { token: tokenOf(ADMIN_USER) });
  return {
    kubernetes,
    cluster: clientsFor('sandbox', { server: apiServer.url, caFile: pki.caFile }, { token: tokenOf(SERVICE_USER) }),
    config: {
      naming: OPERATOR_PROFILE,
      inheritRbac: true,
      selfServiceGroup: [NEWCOMERS],
      sharedApiUrl: router.url,
      externalApiUrl: router.url,
      signInUsers,
      controllersAtOnce: CONTROLLERS_AT_ONCE,
      webhook: { port: 0, ...pki.serving, clientCa: await readFile(pki.caFile, 'utf8') },
    },
    registerWebhook: (port) => registerWebhook(kubernetes, port),
    kubeconfig,
    kubectl: binaries.kubectl,
    crashed: Promise.race(
      [kubernetes.etcd.process, apiServer.process, controllers].flatMap((child) => child?.crashed ?? []),
    ),
    announce: (url) =>
      writePrivateJson(announcement, {
        url,
        kubeconfig,
        tokens: Object.fromEntries(signInUsers.map(({ name, token }) => [name, token])),
      }),
  };
}
