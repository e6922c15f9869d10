import { KubeClient } from '../kube/client';
import { connect } from '../kube/connection';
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
