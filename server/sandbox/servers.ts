import { KubeClient } from '../kube/client';
import { connect } from '../kube/connection';
import type { Binaries } from './binaries/resolve';
import type { Pki } from './pki';
import { freePort, LOOPBACK } from './ports';
import type { Child, Supervisor } from './processes';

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
