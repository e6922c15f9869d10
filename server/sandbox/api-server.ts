import { KubeClient } from '../kube/client';
import { connect } from '../kube/connection';
import type { Binaries } from './binaries/resolve';
import type { Etcd } from './etcd';
import type { Pki } from './pki';
import { LOOPBACK } from './ports';
import type { Child, Supervisor } from './processes';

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
