import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { KubeClient } from '../kube/client';
import { connect } from '../kube/connection';
import { writeKubeconfig } from '../kube/kubeconfig-file';
import type { Binaries } from './binaries';
import { ensurePki, type Pki } from './pki';
import { freePort, LOOPBACK } from './ports';
import { Supervisor, type Child } from './processes';

export interface KubernetesOptions {
  directory: string;
  binaries: Binaries;
  port: number;
  /** Static tokens by user name. The users have no rights until something binds them. */
  tokens: Record<string, string>;
  /** The one group of some of those users. */
  groups?: Record<string, string>;
  /** Further flags for the API server. */
  flags?: string[];
  signal?: AbortSignal;
}

/** A management cluster of real processes, on loopback. */
export interface Kubernetes extends Platform {
  apiServer: ApiServer;
  /** Starts the API server again, on the same port, after its process was stopped. */
  restartApiServer(): Promise<void>;
  /** Call it once the CRDs are in, since the garbage collector looks for new ones only every 30 s. */
  startControllers(): Promise<Child | undefined>;
  /** Writes a kubeconfig for the cluster into its folder, and resolves to the path. */
  saveKubeconfig(fileName: string, userName: string, user: KubeconfigContext['user']): Promise<string>;
  stop(): Promise<void>;
}

const CONTROLLERS = ['garbage-collector', 'namespace', 'clusterrole-aggregation', 'resourcequota'];

export async function startKubernetes({
  directory,
  binaries,
  port,
  tokens,
  groups = {},
  flags = [],
  signal,
}: KubernetesOptions): Promise<Kubernetes> {
  const pki = await ensurePki(join(directory, 'pki'));
  const tokenFile = join(directory, 'tokens.csv');
  await writeFile(
    tokenFile,
    Object.entries(tokens)
      .map(([user, token]) => `${token},${user},${user}${groups[user] ? `,${groups[user]}` : ''}\n`)
      .join(''),
    { mode: 0o600 },
  );
  const admissionFile = await writeAdmissionConfiguration(directory, pki);

  const supervisor = new Supervisor(join(directory, 'logs'));
  let etcd: Etcd | undefined;
  try {
    etcd = await startEtcd(supervisor, binaries.etcd, join(directory, 'etcd'), pki, signal);
    const platform = { supervisor, binaries, pki, etcd };
    const start = (): Promise<ApiServer> =>
      startApiServer(platform, {
        name: 'kube-apiserver',
        port,
        issuer: 'https://kubernetes.default.svc',
        signingKey: pki.managementSigningKey,
        flags: [`--token-auth-file=${tokenFile}`, `--admission-control-config-file=${admissionFile}`, ...flags],
        signal,
      });

    const kubernetes: Kubernetes = {
      ...platform,
      apiServer: await start(),
      restartApiServer: async () => void (kubernetes.apiServer = await start()),
      async startControllers() {
        if (!binaries.controllerManager) return undefined;
        const kubeconfig = await kubernetes.saveKubeconfig('system.kubeconfig', 'sandbox-system', {
          'client-certificate-data': await readFile(pki.admin.certFile, 'base64'),
          'client-key-data': await readFile(pki.admin.keyFile, 'base64'),
        });
        return supervisor.start('kube-controller-manager', binaries.controllerManager, [
          `--kubeconfig=${kubeconfig}`,
          '--leader-elect=false',
          '--secure-port=0',
          `--controllers=${CONTROLLERS.map((name) => `${name}-controller`).join(',')}`,
        ]);
      },
      async saveKubeconfig(fileName, userName, user) {
        const cluster = {
          server: kubernetes.apiServer.url,
          'certificate-authority-data': await readFile(pki.caFile, 'base64'),
        };
        const file = join(directory, fileName);
        await writeFile(file, writeKubeconfig({ cluster, user }, 'planedeck-sandbox', userName), { mode: 0o600 });
        return file;
      },
      stop: () => supervisor.close(platform.etcd.process),
    };
    return kubernetes;
  } catch (error) {
    await supervisor.close(etcd?.process);
    throw error;
  }
}

/** Has the API server show its certificate to webhooks, so that no other user of the machine can pose as it. */
async function writeAdmissionConfiguration(directory: string, { admin }: Pki): Promise<string> {
  const kubeConfigFile = join(directory, 'admission.kubeconfig');
  const user = { 'client-certificate': admin.certFile, 'client-key': admin.keyFile };
  await writeFile(kubeConfigFile, JSON.stringify({ apiVersion: 'v1', kind: 'Config', users: [{ name: '*', user }] }));

  const apiVersion = 'apiserver.config.k8s.io/v1';
  const configuration = { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile };
  const plugins = ['Mutating', 'Validating'].map((phase) => ({ name: `${phase}AdmissionWebhook`, configuration }));
  const file = join(directory, 'admission.json');
  await writeFile(file, JSON.stringify({ apiVersion, kind: 'AdmissionConfiguration', plugins }));
  return file;
}

export interface Etcd {
  url: string;
  process: Child;
  countKeys(prefix: string): Promise<number>;
  deleteKeys(prefix: string): Promise<void>;
}

export async function startEtcd(
  supervisor: Supervisor,
  program: string,
  directory: string,
  pki: Pki,
  signal?: AbortSignal,
): Promise<Etcd> {
  const [url, peerUrl] = [`https://${LOOPBACK}:${await freePort()}`, `https://${LOOPBACK}:${await freePort()}`];
  const tls = (side: string): string[] => [
    `--${side}cert-file=${pki.serving.certFile}`,
    `--${side}key-file=${pki.serving.keyFile}`,
    `--${side}trusted-ca-file=${pki.caFile}`,
    `--${side}client-cert-auth`,
  ];
  const process = supervisor.start('etcd', program, [
    `--data-dir=${directory}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    // A lone member has nobody to wait for before it elects itself.
    '--heartbeat-interval=20',
    '--election-timeout=200',
    ...tls(''),
    ...tls('peer-'),
  ]);

  // The JSON gateway needs no gRPC client.
  const gateway = new KubeClient(connect({ server: url, caFile: pki.caFile }, pki.admin), 'service');
  const call = (operation: string, prefix: string, options: object = {}): Promise<{ count?: string }> =>
    gateway.request({
      method: 'POST',
      path: `/v3/kv/${operation}`,
      body: { ...rangeOf(prefix), ...options },
      repeatable: true,
    });

  await process.waitFor(() => call('range', '/ready/').then(Boolean, () => false), signal);
  return {
    url,
    process,
    countKeys: async (prefix) => Number((await call('range', prefix, { count_only: true })).count ?? 0),
    deleteKeys: async (prefix) => void (await call('deleterange', prefix)),
  };
}

function rangeOf(prefix: string): { key: string; range_end: string } {
  const end = prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);
  return { key: btoa(prefix), range_end: btoa(end) };
}

/** What every API server in one sandbox shares. */
export interface Platform {
  supervisor: Supervisor;
  binaries: Binaries;
  pki: Pki;
  etcd: Etcd;
}

export interface ApiServer {
  url: string;
  port: number;
  process: Child;
  admin: KubeClient;
}

interface Options {
  name: string;
  port: number;
  issuer: string;
  signingKey: string;
  flags: string[];
  signal?: AbortSignal;
}

export async function startApiServer(
  { supervisor, binaries, pki, etcd }: Platform,
  options: Options,
): Promise<ApiServer> {
  const { name, port, issuer, signingKey, flags, signal } = options;
  const process = supervisor.start(name, binaries.apiServer, [
    `--etcd-servers=${etcd.url}`,
    `--etcd-cafile=${pki.caFile}`,
    `--etcd-certfile=${pki.admin.certFile}`,
    `--etcd-keyfile=${pki.admin.keyFile}`,
    `--bind-address=${LOOPBACK}`,
    `--advertise-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    `--tls-cert-file=${pki.serving.certFile}`,
    `--tls-private-key-file=${pki.serving.keyFile}`,
    `--client-ca-file=${pki.caFile}`,
    '--authorization-mode=RBAC',
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.96.0.0/16',
    `--service-account-issuer=${issuer}`,
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
    '--profiling=false',
    ...flags,
  ]);
  const url = `https://${LOOPBACK}:${port}`;
  const admin = new KubeClient(connect({ server: url, caFile: pki.caFile }, pki.admin), 'service');
  try {
    await process.waitFor(() => admin.isReady(), signal);
  } catch (error) {
    await process.stop();
    throw error;
  }
  return { url, port, process, admin };
}
