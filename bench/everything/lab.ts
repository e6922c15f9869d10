import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createClient, type Client } from '@/lib/contract/client';
import { bindRole } from '@/lib/install/roles';
import { SIGNING_KEYS } from '@/lib/kplane';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS, DEPLOYMENTS, NAMESPACES, ROLE_BINDINGS, SECRETS } from '@/lib/kube/resources';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { tenantRecord } from '@/lib/tenants/record';
import { Tree, type Entry as Tenant } from '@/lib/tenants/tree';
import { installOwnCrds } from '@/server/installation/install';
import type { KubeClient } from '@/server/kube/client';
import { createWithNamespace } from '@/server/kube/create';
import { mapAtOnce, sleep, waitUntil } from '@/server/process/timing';
import { prepareControllersNamespace } from '@/server/sandbox/deployments';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { operatorDeployment } from '@/server/sandbox/operator/operator';
import { preparePipelinesNamespace } from '@/server/sandbox/pipelines';
import { freePort } from '@/server/sandbox/ports';
import { startRouter } from '@/server/sandbox/router';
import { VirtualClusters, type ServerInUse } from '@/server/sandbox/virtual-clusters';
import { registerWebhook } from '@/server/sandbox/webhook';
import { startCiIssuer } from '@/test/support/ci-issuer';
import { loadFleet, NARROW_USERS, WIDE_USERS } from '../fleet/load';
import { startServer, type Server } from '../fleet/server';
import { storeHistory, storeMeasurements } from '../fleet/usage';

/** The user behind each kind of reader. Both members also own the tenants `LAB` and `SPARE`. */
export const READERS = { admin: 'admin', member: NARROW_USERS[0] ?? '', 'member of all': WIDE_USERS[0] ?? '' };
export type Reader = keyof typeof READERS;

export const TOKENS = Object.fromEntries(['planedeck', ...Object.values(READERS)].map((user) => [user, randomUUID()]));

/** Everything is written in these two tenants. */
export const [LAB, SPARE] = ['lab', 'spare'];
export const PLAIN_CLASS = 'plain';
/** Two control planes were made with kubectl and have this name, and so this path. */
export const SHARED_PATH = 'reports';
export const RIVAL = { namespace: 'hooli', name: SHARED_PATH };
/** It was made with kubectl, and its path is not pinned. */
export const UNPINNED = { namespace: 'hooli', name: 'unpinned' };
/** Its tenant record has another UID, as after a restore. */
export const RESTORED = 'restored';
export const UNADOPTED = 'unadopted';

/** Control planes whose requests can be held back, so that a job is sure to be running when it is cancelled. */
export class StallingClusters extends VirtualClusters {
  private stalled: Promise<void> | undefined;

  /** Returns the way to let requests through again. */
  stall(): () => void {
    let resume = (): void => undefined;
    this.stalled = new Promise((resolve) => (resume = resolve));
    return resume;
  }

  override async borrow(path: string, options?: { create?: boolean }): Promise<ServerInUse | undefined> {
    await this.stalled;
    return super.borrow(path, options);
  }
}

/** A fleet, and a Planedeck that serves it with every feature on that needs no further cluster or identity provider. */
export interface Lab {
  directory: string;
  kube: KubeClient;
  clusters: StallingClusters;
  router: { url: string; caBase64: string };
  issuer: Awaited<ReturnType<typeof startCiIssuer>>;
  server: Server;
  /** Planedeck's API, as the admin. */
  api: Client;
  /** The files for the admin and for Planedeck's own identity. */
  kubeconfigs: { admin: string; service: string };
  /** What every command that opens the cluster has to be told. */
  kplaneFlags: string[];
  storeFlag: string;
}

async function seed(kube: KubeClient, size: number, caBase64: string): Promise<void> {
  await Promise.all([storeHistory(kube, size), storeMeasurements(kube), installOwnCrds(kube)]);
  await prepareControllersNamespace(kube);
  await preparePipelinesNamespace(kube, 'planedeck');
  await createWithNamespace(kube, DEPLOYMENTS, operatorDeployment);
  const { key, ...signingKeys } = SIGNING_KEYS;
  await createWithNamespace(kube, SECRETS, { metadata: signingKeys, data: { [key]: caBase64 } });
  await kube.create(CLASSES, { metadata: { name: PLAIN_CLASS }, spec: { deletionPolicy: 'Retain' } });

  for (const name of [RESTORED, UNADOPTED]) await kube.create(NAMESPACES, { metadata: { name } });
  for (const namespace of [LAB, SPARE])
    for (const name of [READERS.member, READERS['member of all']])
      await createWithNamespace(kube, ROLE_BINDINGS, bindRole('planedeck-owner', { kind: 'User', name }, namespace));
  const byKubectl: Ref[] = [RIVAL, { ...RIVAL, namespace: 'initech' }, UNPINNED];
  for (const metadata of byKubectl) await createWithNamespace(kube, CONTROL_PLANES, { metadata, spec: {} });

  const tenants = (await kube.list(NAMESPACES, { metadataOnly: true })).items
    .map(({ metadata: { name, uid = '' } }): Tenant => ({ name, uid: name === RESTORED ? randomUUID() : uid }))
    .filter(({ name }) => name.startsWith('team-') || [LAB, SPARE, RESTORED].includes(name));
  await mapAtOnce(8, tenants, (tenant) =>
    kube.create(CONFIG_MAPS, tenantRecord(tenant.name, { tree: new Tree([tenant]) })),
  );
}

/** A leader's first term begins with work for every tenant, such as recording who has access. */
async function untilIdle(server: Server): Promise<void> {
  const seconds = (): Promise<number> => server.metric('process_cpu_seconds_total');
  const isIdle = async (): Promise<boolean> => {
    const before = await seconds();
    await sleep(1_000);
    return (await seconds()) - before < 0.1;
  };
  await waitUntil('Planedeck to be idle', isIdle, { timeoutMs: 300_000 });
}

export async function withLab(
  { kubernetes, directory, size }: { kubernetes: Kubernetes; directory: string; size: number },
  work: (lab: Lab) => Promise<void>,
): Promise<void> {
  await loadFleet(kubernetes, size);
  const { pki } = kubernetes;
  const kube = kubernetes.apiServer.admin;
  const caBase64 = await readFile(pki.caFile, 'base64');
  await seed(kube, size, caBase64);
  const kubeconfigOf = (user: string): Promise<string> =>
    kubernetes.saveKubeconfig(`${user}.kubeconfig`, user, { token: TOKENS[user] });
  const kubeconfigs = { admin: await kubeconfigOf('admin'), service: await kubeconfigOf('planedeck') };
  const clusters = new StallingClusters(kubernetes, { running: 4, idleMs: 3_600_000 });
  const router = await startRouter(clusters, pki, 0, kube);
  const issuer = await startCiIssuer();
  let server: Server | undefined;
  try {
    const [port, webhookPort] = [await freePort(), await freePort()];
    const kplaneFlags = [`--shared-api-url=${router.url}`, `--external-api-url=${router.url}`];
    const storeFlag = `--snapshot-store=${join(directory, 'store')}`;
    server = await startServer(kubeconfigs.service, TOKENS, [
      ...kplaneFlags,
      storeFlag,
      `--port=${port}`,
      `--pipeline-issuer=${issuer.url}`,
      `--controllers-url=https://127.0.0.1:${port}`,
      `--webhook-port=${webhookPort}`,
      `--webhook-cert=${pki.serving.certFile}`,
      `--webhook-key=${pki.serving.keyFile}`,
    ]);
    await registerWebhook(kubernetes, webhookPort);
    const Authorization = `Bearer ${TOKENS.admin}`;
    const api = createClient({
      baseUrl: server.url,
      fetch: (url, init) => fetch(url, { ...init, headers: { ...init?.headers, Authorization } }),
    });
    await waitUntil('every finding', async () => !(await api.call('GET /findings', { query: { limit: 1 } })).stale);
    await api.call('POST /snapshot-key/downloads', {});
    await untilIdle(server);
    const parts = { directory, kube, clusters, issuer, server, api, kubeconfigs, kplaneFlags, storeFlag };
    await work({ ...parts, router: { url: router.url, caBase64 } });
  } finally {
    await server?.stop();
    issuer.stop();
    router.close();
  }
}
