import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { writeKubeconfig } from '../kube/kubeconfig-file';
import { startApiServer, startEtcd, type ApiServer, type Etcd, type Platform } from './servers';
import type { Binaries } from './binaries/resolve';
import { ensurePki } from './pki';
import { Supervisor, type Child } from './processes';
import { writeAdmissionConfiguration } from './webhook';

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
