import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, expect } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { ENDPOINT_SLICES } from '@/lib/routing/kinds';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { createCrds } from '@/server/installation/install';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';
import { waitUntil } from '@/server/process/timing';
import { ensurePki } from '@/server/sandbox/pki';
import { freePort, LOOPBACK } from '@/server/sandbox/ports';
import { Supervisor } from '@/server/sandbox/processes';
import { startOwnServer } from '../proxy/own-server';
import { CHART, helm, podSettings } from '../support/chart';
import { startDashboard } from '../support/cli';
import { addControlPlane } from '../support/inside';
import { referenceCrds } from '../support/kube';
import { CLIENT_SECRET, startProvider } from '../support/provider';
import { startSandbox } from '../support/sandbox';
import { startNginx } from './nginx';
import { addTraefikObjects, startTraefik } from './traefik';

/*
 * A sandbox with the control plane team-a/one, on which Helm has installed the chart. `planedeck` is a process with the
 * pod's settings, and every front leads to it.
 */

export const NAMESPACE = 'planedeck';
const TLS_SECRET = 'planedeck-tls';

async function frontOf(name: string, isTraefik: boolean) {
  const port = await freePort();
  const [plainPort, uploadPort] = isTraefik ? [await freePort(), await freePort()] : [undefined, port];
  return { name, isTraefik, port, plainPort, uploadPort, url: `https://localhost:${port}` };
}

export const FRONTS = [
  await frontOf('traefik-ingress', true),
  await frontOf('traefik-httproute', true),
  await frontOf('nginx', false),
];

export let sandbox, admin, one, planedeck, pki, ca: string;
let node, provider, supervisor, dispatcher;

/** Calls Planedeck's API through a front. */
export const call = (origin: string, token: string, path: string, { headers = {}, ...init } = {}) =>
  fetch(`${origin}/api/v1${path}`, {
    dispatcher,
    duplex: 'half',
    headers: { Authorization: `Bearer ${token}`, ...headers },
    ...init,
  });

/** No kubelet runs, so the control plane is reached through a server that answers upgrades as a node would. */
async function addNode() {
  const { server } = readKubeconfig(one.kubeconfig).cluster;
  node = await startOwnServer(pki, new URL(server).origin);
  const spec = { endpoint: server, externalEndpoint: node.url };
  await sandbox.admin.apply(ENDPOINTS, { metadata: { namespace: 'team-a', name: 'node' }, spec });
  const endpointRef = { name: 'node' };
  await sandbox.admin.patch(CONTROL_PLANES, { namespace: 'team-a', name: 'one' }, { spec: { endpointRef } });
  await waitUntil('the new URL', async () =>
    (await admin.get(`${one.path}/kubeconfig/info`)).body.server?.startsWith(node.url),
  );
}

async function installChart() {
  const values = {
    hostname: 'localhost',
    ingress: { enabled: true, className: 'traefik', tlsSecretName: TLS_SECRET },
    httpRoute: {
      enabled: true,
      parentRefs: ['websecure', 'uploads'].map((sectionName) => ({ name: 'traefik', sectionName })),
    },
    kplane: { sharedApiUrl: '', allowOrigins: [node.url] },
    access: { publicCa: ca },
    oidc: { issuer: provider.issuer, clientId: 'planedeck', ca, impersonate: { enabled: true } },
    // The sandbox has these already.
    rbac: { createRoles: false },
    webhook: { enabled: false },
    controllers: { enabled: false },
    extraArgs: [
      ...FRONTS.map(({ url }) => `--public-url=${url}`),
      `--snapshot-store=${join(sandbox.directory, 'snapshots')}`,
    ],
  };
  const install = ['install', 'planedeck', CHART, '-n', NAMESPACE, '--skip-crds'];
  const { ok, stderr } = await helm(install, values, sandbox.kubeconfig);
  expect(ok, stderr).toBe(true);
}

/** Does what the kubelet and the EndpointSlice controller would, and resolves to the pod's port. */
async function startPod(): Promise<number> {
  const { args, env, token } = await podSettings(sandbox.admin, NAMESPACE, join(sandbox.directory, 'mounts'));
  const kubeconfig = join(sandbox.directory, 'pod.kubeconfig');
  const { cluster } = readKubeconfig(sandbox.adminKubeconfig);
  writeFileSync(kubeconfig, writeKubeconfig({ cluster, user: { token } }, 'pod', 'pod'));
  const secret = { PLANEDECK_OIDC_CLIENT_SECRET: CLIENT_SECRET };
  planedeck = await startDashboard([...args, '--kubeconfig', kubeconfig], { ...env, ...secret });

  const port = Number(new URL(planedeck.url).port);
  await sandbox.admin.create(ENDPOINT_SLICES, {
    metadata: { namespace: NAMESPACE, name: 'planedeck', labels: { 'kubernetes.io/service-name': 'planedeck' } },
    // A slice of the type IPv4 may not hold a loopback address, and Traefik reads either type alike.
    addressType: 'FQDN',
    endpoints: [{ addresses: [LOOPBACK], conditions: { ready: true } }],
    ports: [{ name: 'http', port }],
  });
  return port;
}

beforeAll(async () => {
  const [ingress, route, nginx] = FRONTS;
  sandbox = await startSandbox('empty');
  const { directory, kubeconfig } = sandbox;
  admin = sandbox.as('platform-admin');
  pki = await ensurePki(join(directory, 'pki'));
  ca = readFileSync(pki.caFile, 'utf8');
  dispatcher = new Agent({ connect: { ca } });
  provider = await startProvider(pki, { groups: {}, clients: { planedeck: FRONTS.map(({ url }) => url) } });

  await createCrds(sandbox.admin, referenceCrds('gateway-crds'));
  await sandbox.admin.create(NAMESPACES, { metadata: { name: NAMESPACE } });
  await sandbox.admin.create(SECRETS, {
    metadata: { namespace: NAMESPACE, name: TLS_SECRET },
    type: 'kubernetes.io/tls',
    data: {
      'tls.crt': readFileSync(pki.serving.certFile, 'base64'),
      'tls.key': readFileSync(pki.serving.keyFile, 'base64'),
    },
  });
  await addTraefikObjects(sandbox.admin, NAMESPACE, TLS_SECRET, route);
  supervisor = new Supervisor(join(directory, 'logs'));
  const host = { supervisor, directory, kubeconfig, pki };
  const processes = [
    await startTraefik(host, 'kubernetesingress', ingress),
    await startTraefik(host, 'kubernetesgateway', route),
  ];

  await admin.post('/tenants', { name: 'team-a' });
  one = await addControlPlane(admin, 'team-a', 'one');
  await addNode();
  await installChart();
  processes.push(await startNginx(host, nginx, await startPod()));

  for (const [index, { url }] of FRONTS.entries()) {
    const answers = () => call(url, sandbox.tokens['platform-admin'], '/session');
    await processes[index].waitFor(() =>
      answers().then(
        ({ ok }) => ok,
        () => false,
      ),
    );
  }
}, 400_000);

afterAll(async () => {
  await supervisor?.close();
  await dispatcher?.destroy();
  await planedeck?.stop();
  provider?.stop();
  node?.close();
  await sandbox?.stop();
});
