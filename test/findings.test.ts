import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { WAKING } from '@/lib/install/roles';
import { NAME_LABEL, OPERATOR_LEASE } from '@/lib/kplane';
import { contains } from '@/lib/kube/object';
import { CLUSTER_ROLES, DEPLOYMENTS, LEASES, SECRETS } from '@/lib/kube/resources';
import { CORE_SERVICES, ENDPOINT_SLICES, INGRESSES } from '@/lib/routing/kinds';
import { CLASSES, CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { listen } from '@/server/http/listen';
import { createWithNamespace } from '@/server/kube/create';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';
import { LOOPBACK } from '@/server/sandbox/ports';
import { ingress, meta, serverDeployment, service, slice } from './routing/objects';
import { cp, refusal } from './support/api';
import { logged } from './support/app';
import { runCli } from './support/cli';
import { installKplane } from './support/installed';
import { addTenant } from './support/kube';
import { borrowCluster } from './support/shared';

/* What the kplane CLI installs: an Ingress, no Gateway API, and flags that turn authorization off. No server answers. */

let cluster, dashboard, admin, alice;

const found = async (api = admin) => (await api.get('/findings')).body.items.map(({ code }) => code);
const audit = (user = 'planedeck') =>
  runCli(['audit', '--json', '--without-webhook', '--kubeconfig', cluster.kubeconfigs[user]]);
const routing = async (api = alice) => (await api.get(`${cp('team-a', 'dev')}/routing`)).body;

beforeAll(async () => {
  cluster = await borrowCluster(installKplane);
  await addTenant(cluster.admin, 'team-a', { alice: 'editor' });
  await createWithNamespace(cluster.admin, CORE_SERVICES, service());
  await cluster.admin.create(ENDPOINT_SLICES, slice());
  await cluster.admin.create(INGRESSES, ingress());
  await cluster.admin.create(DEPLOYMENTS, serverDeployment(['--authorization-mode=AlwaysAllow']));
  dashboard = await cluster.app();
  [admin, alice] = [dashboard.as('admin'), dashboard.as('alice')];
  await alice.post(cp('team-a'), { name: 'dev' });
});
afterAll(() => cluster?.stop());

test('the Ingress is followed, with nothing but the service roles', async () => {
  await expect.poll(async () => (await routing()).external.verdict).toBe('ok');
  const { internal, external } = await routing();
  expect(internal.verdict).toBe('ok');
  expect(external.hops.map(({ kind }) => kind)).toContain('ingress');
  expect((await admin.get('/session')).body.limitations).toEqual([]);
});

test("the installation's faults are found once, for admins, and audit follows them", async () => {
  expect(await found()).toEqual(['OperatorNotRunning']);
  expect(await found(alice)).toEqual([]);
  expect((await routing()).causes.map(({ id }) => id)).toEqual(['operator']);
  const { code, stdout } = await audit();
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      counts: { critical: 1, warning: 0, info: 0 },
      limitations: ['unauthorised requests is unknown', 'impersonation is unknown'].map((words) =>
        expect.stringContaining(words),
      ),
    },
  ]);

  const spec = {
    holderIdentity: 'a',
    leaseDurationSeconds: 3600,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  };
  await cluster.admin.create(LEASES, { metadata: meta(`kplane-system/${OPERATOR_LEASE}`), spec });
  await expect.poll(found).toEqual([]);
});

test('an audit that cannot read the fleet fails, and a user without rights is told nothing', async () => {
  const { code, stdout, stderr } = await audit('nobody');
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toContain('may not list and watch controlplanes');
  for (const path of ['/findings', '/routing']) {
    expect((await dashboard.as('nobody').get(path)).body).toMatchObject({ forbidden: true, causes: [] });
  }
});

test('a shared API server without ready endpoints is one cause', async () => {
  await cluster.admin.apply(ENDPOINT_SLICES, slice(false));
  await expect
    .poll(async () => (await alice.get('/routing')).body)
    .toMatchObject({
      counts: { broken: 1 },
      causes: [{ id: 'server:kplane-system/kplane-apiserver' }],
    });
});

test('a kubeconfig is found to expire, and its renewal is seen', async () => {
  const secret = { namespace: 'kplane-cp-team-a-dev', name: 'controlplane-dev-kubeconfig' };
  const expiringIn = (seconds: number) => {
    const claims = Buffer.from(JSON.stringify({ exp: Math.round(Date.now() / 1000) + seconds })).toString('base64url');
    const file = writeKubeconfig({ cluster: { server: 'https://a' }, user: { token: `e30.${claims}.x` } }, 'a', 'a');
    return { metadata: { ...secret, labels: { [NAME_LABEL]: 'dev' } }, data: { kubeconfig: btoa(file) } };
  };
  await createWithNamespace(cluster.admin, SECRETS, expiringIn(2));
  await cluster.admin.patch(
    CONTROL_PLANES,
    meta('team-a/dev'),
    { status: { kubeconfigSecretRef: secret } },
    { subresource: 'status' },
  );
  await expect.poll(() => found(alice)).toContain('KubeconfigExpired');
  await cluster.admin.apply(SECRETS, expiringIn(3600));
  await expect.poll(() => found(alice)).not.toContain('KubeconfigExpired');
});

test('the operator is woken for a class that has come, and with the old roles Status names the right', async () => {
  const ref = meta('team-a/early');
  const conditions = [
    {
      type: 'Ready',
      status: 'False',
      reason: 'ClassNotFound',
      message: '',
      lastTransitionTime: '2026-01-01T00:00:00Z',
    },
  ];
  await cluster.admin.create(CONTROL_PLANES, { metadata: ref, spec: { classRef: { name: 'late' } } });
  await cluster.admin.patch(
    CONTROL_PLANES,
    ref,
    { status: { conditions, observedGeneration: 1 } },
    { subresource: 'status' },
  );
  await cluster.admin.create(CLASSES, { metadata: { name: 'late' }, spec: {} });
  await expect
    .poll(async () => (await cluster.admin.get(CONTROL_PLANES, ref)).metadata)
    .toMatchObject({ generation: 1, annotations: { 'planedeck.dev/wake': expect.stringMatching(/-1$/) } });

  const role = await cluster.admin.get(CLUSTER_ROLES, { name: 'planedeck-service' });
  await cluster.admin.update(CLUSTER_ROLES, { ...role, rules: role.rules.filter((rule) => !contains(rule, WAKING)) });
  await cluster.admin.patch(CLASSES, { name: 'late' }, { spec: { deletionPolicy: 'Retain' } });
  await expect.poll(() => logged.text).toContain("cannot wake kplane's operator");
  expect((await admin.get('/status')).body.items.find(({ id }) => id === 'permissions')).toMatchObject({
    level: 'warning',
    details: [
      expect.stringMatching(/^patch on controlplanes\..*10 hours/),
      expect.stringMatching(/^patch on controlplaneregistrations/),
    ],
  });
  expect((await alice.post(cp('team-a'), { name: 'still-works' })).status).toBe(201);
});

test("an Endpoint's URL is connected to only if the configuration allows its origin, and never by a trace", async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests)));
  onTestFinished(() => server.close().closeAllConnections());
  const endpoint = `http://${LOOPBACK}:${await listen(server, LOOPBACK, 0)}`;
  await cluster.admin.create(ENDPOINTS, { metadata: meta('team-a/own'), spec: { endpoint } });
  await cluster.admin.create(CONTROL_PLANES, { metadata: meta('team-a/web'), spec: { endpointRef: { name: 'own' } } });
  const check = (api) => api.post(`${cp('team-a', 'web')}/routing/checks`, { url: 'internal' });

  await expect.poll(async () => (await check(alice)).body.error.message).toContain(`--allow-origin ${endpoint}`);
  expect(refusal(await check(alice))).toEqual([403, 'OriginNotAllowed', 'url']);
  expect((await admin.post('/routing/traces', { url: endpoint })).status).toBe(200);
  expect((await admin.post('/routing/traces', { url: `${endpoint}/k8s/team-a/web` })).status).toBe(200);
  expect(requests).toBe(0);

  const allowing = await cluster.app(['--read-only', '--allow-origin', endpoint]);
  expect((await check(allowing.as('alice'))).body.steps.at(-1)).toMatchObject({ step: 'readyz', verdict: 'ok' });
  expect(requests).toBe(1);
  expect(refusal(await allowing.as('alice').post(`${cp('team-a', 'web')}/fixes/pin-path`))[1]).toBe('ReadOnly');
});

test("a trace of Planedeck's own URL says where it stops, and nothing of another tenant's control plane", async () => {
  const { proxyUrl } = await routing();
  const trace = async (api, url: string) => (await api.post('/routing/traces', { url })).body;
  const own = await trace(alice, `${proxyUrl}/api/v1/pods`);
  expect(own).toMatchObject({ verdict: 'broken', probed: false, controlPlanes: [{ name: 'dev' }] });
  expect(own.hops.map(({ kind, verdict }) => `${kind} ${verdict}`)).toEqual([
    'front ok',
    'token ok',
    'credential broken',
  ]);

  const url = proxyUrl.replace('team-a', 'team-z');
  const before = await trace(alice, url);
  await addTenant(cluster.admin, 'team-z');
  await cluster.admin.create(CONTROL_PLANES, { metadata: meta('team-z/dev'), spec: {} });
  expect((await trace(admin, url)).controlPlanes).toEqual([{ namespace: 'team-z', name: 'dev' }]);
  expect(await trace(alice, url)).toEqual(before);
});

test.each([
  ['GET', '/findings?severity=grave', undefined, 'severity'],
  ['GET', '/routing/control-planes', undefined, 'way'],
  ['POST', '/routing/traces', { url: ' ' }, 'url'],
  ['POST', `${cp('team-a', 'dev')}/fixes/everything`, undefined, 'fix'],
  ['POST', '/retained-data/Not_A_Path/purge', undefined, 'clusterPath'],
])('%s %s names the field at fault', async (method, path, body, field) => {
  expect(refusal(await admin.call(method, path, body))).toEqual([422, 'Invalid', field]);
});
