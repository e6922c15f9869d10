import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { secretNameOf, UID_LABEL } from '@/lib/controllers/programs';
import { CLUSTER_ROLES, CONFIG_MAPS, DEPLOYMENTS, LEASES, NAMESPACES, resource, SECRETS } from '@/lib/kube/resources';
import { CLASSES } from '@/lib/schemas/kinds';
import { CONTROLLERS_NAMESPACE } from '@/lib/state';
import { TOKENS_ANNOTATION } from '@/server/controllers/workloads';
import { waitUntil } from '@/server/process/timing';
import { apiAs, cp, refusal } from '../support/api';
import { startInProcess } from '../support/app';
import { findHelm, helm } from '../support/chart';
import { disappears, reaches } from '../support/eventually';
import { routerOf, startFront } from '../support/front';
import { addControlPlane, addCrd } from '../support/inside';
import { clientFor, kubectl } from '../support/kube';
import { startPlatform } from '../support/platform';

/*
 * Stock controllers, kubectl and Helm, behind a front with the habits of kplane's shared server. `fresh` is created with
 * controllers, and `old` without. The tests run in order, and each goes on from where the last one left them.
 */

const PODS = resource('v1', 'Pod', 'pods');
const CRON_JOBS = resource('batch/v1', 'CronJob', 'cronjobs');
const namespace = 'team';
const containers = [{ name: 'web', image: 'example.com/web' }];

let platform, front, flags, admin, fresh, old;

const controllersOf = async ({ path }) => (await admin.get(path)).body.controllers;
const becomes = (plane, wanted) => expect.poll(() => controllersOf(plane)).toMatchObject(wanted);
const secretOf = ({ uid }) => platform.kube.get(SECRETS, { namespace: CONTROLLERS_NAMESPACE, name: secretNameOf(uid) });
const tokenOf = async (plane) => atob((await secretOf(plane)).data.token);
const deploymentsOf = async ({ uid }) =>
  (await platform.kube.list(DEPLOYMENTS, { namespace: CONTROLLERS_NAMESPACE, labelSelector: `${UID_LABEL}=${uid}` }))
    .items;
const statusWith = (token, { personal }) =>
  clientFor(personal, token)
    .list(NAMESPACES)
    .then(
      () => 200,
      ({ status }) => status,
    );
const sleepAfter = (value) =>
  platform.kube.patch(
    CLASSES,
    { name: 'starter' },
    { metadata: { annotations: { 'planedeck.dev/sleep-after': value } } },
  );
const orphan = (name) => ({
  metadata: {
    namespace: 'default',
    name,
    ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: randomUUID() }],
  },
});
const cronJob = {
  metadata: { namespace: 'default', name: 'yearly' },
  spec: {
    schedule: '0 0 29 2 *',
    jobTemplate: { spec: { template: { spec: { containers, restartPolicy: 'Never' } } } },
  },
};

function pidsOf({ uid }) {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,args='], { encoding: 'utf8' }).split('\n');
  return lines.filter((line) => line.includes(`-${uid}/etc/planedeck/kubeconfig`)).map((line) => parseInt(line));
}

/** Adds a way in through the proxy. Its `client` goes past the proxy, and so wakes nothing. */
async function opened(name: string, tenant = namespace) {
  const path = cp(tenant, name);
  const { kubeconfig: personal } = (await admin.post(`${path}/access`, { level: 'admin' })).body;
  const client = clientFor((await admin.get(`${path}/kubeconfig`)).text);
  const run = (line: string) => kubectl(personal, line.split(' '));
  return { path, uid: (await admin.get(path)).body.uid, personal, client, run };
}

beforeAll(async () => {
  platform = await startPlatform();
  front = await startFront(await routerOf(platform.directory), { discovery: 'everybody' });
  // The operator puts its router in place of the first URL. Planedeck may not connect to that, and so takes the second.
  flags = ['--shared-api-url', front.ingressUrl, '--external-api-url', front.serviceUrl, '--explore-timeout', '20'];
  flags.push('--controllers-url', platform.url.replace('http:', 'https:'));
  await platform.serve([...flags, '--snapshot-store', join(platform.directory, 'store')]);
  admin = apiAs(platform.url, platform.adminToken);
  await waitUntil('the tenant', async () => (await admin.post('/tenants', { name: namespace })).status === 201);
  await addControlPlane(admin, namespace, 'old');
  old = await opened('old');
  // On kplane the other control plane may be told of this group, and could never list it.
  await addCrd(old.client, 'Gadget', 'elsewhere.example.com');
});
afterAll(async () => {
  front?.close();
  await platform?.stop();
  if (fresh) expect(pidsOf(fresh)).toEqual([]);
});

test("a new control plane's first kubectl run works, and its roles have rules", async () => {
  expect((await admin.post(cp(namespace), { name: 'fresh', className: 'starter', controllers: true })).status).toBe(
    201,
  );
  await reaches(admin, namespace, 'fresh');
  fresh = await opened('fresh');
  expect(await fresh.run('run first --image=example.com/web')).toEqual({ ok: true, output: 'pod/first created\n' });
  expect((await fresh.client.get(CLUSTER_ROLES, { name: 'edit' })).rules).not.toHaveLength(0);
  await becomes(fresh, { state: 'Running' });

  const { gitVersion } = await fresh.client.request({ method: 'GET', path: '/version' });
  expect((await deploymentsOf(fresh)).map(({ spec }) => spec.template.spec.containers[0].image)).toEqual([
    `registry.k8s.io/kube-controller-manager:${gitVersion}`,
    `registry.k8s.io/kube-scheduler:${gitVersion}`,
  ]);
});

test("the controllers' token is in no list, works nowhere else, and is replaced while they run", async () => {
  const [first, pids] = [await tokenOf(fresh), pidsOf(fresh)];
  expect(pids).toHaveLength(2);
  expect([await statusWith(first, fresh), await statusWith(first, old)]).toEqual([200, 401]);
  expect((await admin.get(`${fresh.path}/access`)).text).not.toContain('controllers');

  const { metadata } = await secretOf(fresh);
  const stored = JSON.parse(metadata.annotations[TOKENS_ANNOTATION]);
  stored.tokens[0].expiresAt = new Date(Date.now() + 10 * 60_000).toISOString();
  await platform.kube.patch(SECRETS, metadata, {
    metadata: { annotations: { [TOKENS_ANNOTATION]: JSON.stringify(stored) } },
  });
  await expect.poll(() => tokenOf(fresh)).not.toBe(first);
  const second = await tokenOf(fresh);
  const mounted = join(platform.directory, 'pods', `kube-controller-manager-${fresh.uid}`, 'etc/planedeck/token');
  await expect.poll(() => readFileSync(mounted, 'utf8')).toBe(second);
  expect([await statusWith(first, fresh), await statusWith(second, fresh)]).toEqual([200, 200]);
  expect(pidsOf(fresh)).toEqual(pids);
});

test("a Helm chart's Deployment gets Pending Pods, as many as its ResourceQuota allows", async ({ skip }) => {
  if (!(await findHelm())) skip();
  const [chart, file] = ['chart', 'helm.kubeconfig'].map((name) => join(platform.directory, name));
  const labels = { app: 'shop' };
  const spec = {
    replicas: 3,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  };
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
  writeFileSync(
    join(chart, 'templates/shop.yaml'),
    JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'shop' }, spec }),
  );
  writeFileSync(file, fresh.personal, { mode: 0o600 });
  await fresh.run('create namespace store');
  await fresh.run('create quota two --hard=pods=2 -n store');
  await expect
    .poll(async () => (await fresh.run('get quota two -n store -o jsonpath={.status.used.pods}')).output)
    .toBe('0');

  expect(await helm(['install', 'shop', chart, '-n', 'store'], undefined, file)).toMatchObject({ ok: true });
  const pods = async () => (await fresh.client.list(PODS, { namespace: 'store' })).items;
  await expect
    .poll(async () => (await pods()).map(({ status }) => `${status.phase} ${status.conditions?.[0].reason}`))
    .toEqual(['Pending Unschedulable', 'Pending Unschedulable']);
  expect((await fresh.run('run third --image=example.com/web -n store')).output).toContain('exceeded quota');

  expect(await helm(['uninstall', 'shop', '-n', 'store'], undefined, file)).toMatchObject({ ok: true });
  await expect.poll(pods).toEqual([]);
});

test('a namespace that holds custom resources is deleted whole', async () => {
  const widgets = await addCrd(fresh.client, 'Widget', 'example.com');
  await fresh.run('create namespace shop');
  await fresh.client.create(widgets, { metadata: { namespace: 'shop', name: 'one' } });
  expect(await fresh.run('delete namespace shop --timeout=60s')).toMatchObject({ ok: true });
  expect((await fresh.client.list(widgets)).items).toEqual([]);
  const deletes = front.requests.filter(({ method }) => method === 'DELETE').map(({ url }) => url.split('?')[0]);
  expect(deletes).toContain('/apis/example.com/v1/namespaces/shop/widgets');
});

test('a restore holds them off, and keeps a dependent whose owner comes back after it', async () => {
  const ended = async (path) => {
    await expect.poll(async () => (await admin.get(path)).body.phase).toBe('Succeeded');
  };
  const owner = await fresh.client.create(CONFIG_MAPS, { metadata: { namespace: 'default', name: 'z-owner' } });
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'z-owner', uid: owner.metadata.uid }];
  const { metadata } = await fresh.client.create(CONFIG_MAPS, {
    metadata: { namespace: 'default', name: 'a-dependent', ownerReferences },
  });
  const { id: snapshot } = (await admin.post(`${fresh.path}/snapshots`, {})).body;
  await ended(`/namespaces/${namespace}/snapshots/${snapshot}`);
  await fresh.run('delete configmap z-owner');
  await expect.poll(() => fresh.client.get(CONFIG_MAPS, metadata)).toBeUndefined();

  const before = await tokenOf(fresh);
  await ended(`${fresh.path}/restores/${(await admin.post(`${fresh.path}/restores`, { snapshot })).body.id}`);
  await becomes(fresh, { state: 'Running' });
  expect(await statusWith(before, fresh)).toBe(401);
  const restored = await Promise.all([metadata, owner.metadata].map((each) => fresh.client.get(CONFIG_MAPS, each)));
  expect(restored[0].metadata.ownerReferences[0].uid).toBe(restored[1].metadata.uid);
});

test('a freeze stops them and restores but not snapshots, and lifting it starts them again', async () => {
  const before = await tokenOf(fresh);
  await admin.call('PUT', `${fresh.path}/freeze`, { reason: 'An audit' });
  expect(await statusWith(before, fresh)).toBe(401);
  await becomes(fresh, { state: 'Off', reason: expect.stringContaining('frozen') });
  await expect.poll(() => deploymentsOf(fresh)).toEqual([]);
  const { plan } = (await admin.post(`${fresh.path}/rotate?dryRun=true`, undefined)).body;
  expect(JSON.stringify(plan.effects)).not.toContain('fresh-controllers');

  const { id: snapshot } = (await admin.post(`${fresh.path}/snapshots`, {})).body;
  const phase = async () => (await admin.get(`/namespaces/${namespace}/snapshots/${snapshot}`)).body.phase;
  await expect.poll(phase).toBe('Succeeded');
  expect((await admin.post(`${fresh.path}/restores`, { snapshot })).body.error.code).toBe('Frozen');

  await admin.delete(`${fresh.path}/freeze`);
  await becomes(fresh, { state: 'Running' });
});

test('a rotation does not claim that they lose access', async () => {
  const { effects } = (await admin.post(`${fresh.path}/rotate?dryRun=true`, undefined)).body.plan;
  expect(effects.map(({ type }) => type)).toContain('access-lost');
  expect(JSON.stringify(effects)).not.toContain('fresh-controllers');
});

test('a clone starts them by itself, and does so again when it is brought back', async () => {
  const path = cp(namespace, 'copy');
  const { id } = (await admin.post(`${fresh.path}/snapshots`, {})).body;
  await expect
    .poll(async () => (await admin.get(`/namespaces/${namespace}/snapshots/${id}`)).body.phase)
    .toBe('Succeeded');
  const body = { name: 'copy', className: 'starter', deletionPolicy: 'Retain', fromSnapshot: id, controllers: true };
  expect((await admin.post(cp(namespace), body)).status).toBe(201);
  const runs = async () => {
    await reaches(admin, namespace, 'copy');
    await becomes({ path }, { state: 'Running' });
    const client = clientFor((await admin.get(`${path}/kubeconfig`)).text);
    expect(await client.get(CONFIG_MAPS, { namespace: 'default', name: 'a-dependent' })).toBeDefined();
    await admin.delete(path);
    await disappears(admin, namespace, 'copy');
  };
  await runs();

  const deleted = async () => (await admin.get('/deleted-control-planes?name=copy')).body.items;
  await expect.poll(deleted).toMatchObject([{ data: 'retained' }]);
  await admin.post(`/namespaces/${namespace}/deleted-control-planes/${(await deleted())[0].id}/bring-back`, undefined);
  await runs();
});

test('a control plane with content waits for an owner, who is shown what will go', async () => {
  expect(await controllersOf(old)).toMatchObject({ state: 'Off', offer: 'add' });
  await old.client.create(NAMESPACES, { metadata: { name: 'stuck' } });
  await old.client.create(SECRETS, { metadata: { namespace: 'stuck', name: 'inside' } });
  await old.client.delete(NAMESPACES, { name: 'stuck' });
  await old.client.create(CONFIG_MAPS, orphan('lost'));
  await old.client.create(CONFIG_MAPS, { metadata: { namespace: 'default', name: 'kept' } });
  await old.client.create(CRON_JOBS, cronJob);
  const shown = async () => (await admin.post(`${old.path}/controllers?dryRun=true`, undefined)).body.plan;
  const first = await shown();
  expect(first.effects.map(({ type, what, names }) => `${type} ${what} ${names}`).sort()).toEqual([
    'erased ConfigMap object default/lost',
    'erased Secret object stuck/inside',
    'erased namespace stuck',
    'taken-over CronJob default/yearly',
  ]);
  expect((await admin.get(`${old.path}/registrations`)).body.items).toEqual([]);

  await admin.post(`${old.path}/registrations`, { name: 'later', services: ['Controllers'] });
  await becomes(old, { state: 'Off', offer: 'start' });
  expect(await deploymentsOf(old)).toEqual([]);
  await old.client.create(CONFIG_MAPS, orphan('lost-since'));
  const confirm = ({ confirmation }) => admin.post(`${old.path}/controllers?confirm=${confirmation}`, undefined);
  expect(refusal(await confirm(first))).toEqual([409, 'PlanChanged', 'confirm']);
  expect((await confirm(await shown())).body.state).toBe('Starting');

  await becomes(old, { state: 'Running' });
  await expect.poll(() => old.client.get(NAMESPACES, { name: 'stuck' })).toBeUndefined();
  const names = async () =>
    (await old.client.list(CONFIG_MAPS, { namespace: 'default' })).items.map(({ metadata }) => metadata.name);
  await expect.poll(names).toEqual(['kept', 'kube-root-ca.crt']);
});

test('what the controllers did is neither use nor Activity', async () => {
  // Nobody has been through the proxy into `old`. This write shows that the batches have been stored.
  await fresh.run('create configmap marker');
  const entries = async () => (await admin.get('/activity?source=kubectl&limit=200')).body.items;
  await expect.poll(async () => (await entries()).some(({ action }) => action.includes('marker'))).toBe(true);
  expect(new Set((await entries()).map(({ user, controlPlane }) => `${user} ${controlPlane}`))).toEqual(
    new Set(['platform-admin fresh']),
  );
  expect((await admin.get(old.path)).body.lastUsedAt).toBeUndefined();
});

test('they sleep when idle unless they have work, and a request on another replica wakes them', async () => {
  const misspelt = ['annotate', 'controlplaneclass', 'starter', 'planedeck.dev/sleep-after=soon'];
  expect((await kubectl(platform.adminKubeconfig, misspelt)).output).toContain('must be "never", or a number');
  const token = await tokenOf(fresh);
  await sleepAfter('2s');
  await becomes(fresh, { state: 'Asleep' });
  await becomes(old, { state: 'Running', reason: expect.stringContaining('CronJobs') });
  await sleepAfter(null);
  await expect.poll(() => pidsOf(fresh)).toEqual([]);
  expect([await deploymentsOf(fresh), await secretOf(fresh)]).toEqual([[], undefined]);
  expect([await statusWith(token, fresh), (await controllersOf(fresh)).state]).toEqual([401, 'Asleep']);

  const replica = await startInProcess(join(platform.directory, 'service.kubeconfig'), ['--without-webhook', ...flags]);
  try {
    const elsewhere = fresh.personal.replace(`//${new URL(platform.url).host}`, `//${new URL(replica.url).host}`);
    const run = async (line: string) => (await kubectl(elsewhere, line.split(' '))).output;
    expect(await run('create namespace morning')).toBe('namespace/morning created\n');
    expect(await run('run early --image=example.com/web -n morning')).toBe('pod/early created\n');
  } finally {
    await replica.stop();
  }
  await becomes(fresh, { state: 'Running' });
});

test('a move ends their token, and they start again without being confirmed again', async () => {
  const before = { ...fresh, token: await tokenOf(fresh) };
  await admin.post('/tenants', { name: 'other' });
  const { body } = await admin.post(`${fresh.path}/move`, { namespace: 'other' });
  await expect.poll(async () => (await admin.get(`/migrations/${body.id}`)).body.phase).toBe('Succeeded');
  await reaches(admin, 'other', 'fresh');
  fresh = await opened('fresh', 'other');
  await becomes(fresh, { state: 'Running' });
  expect([await statusWith(before.token, fresh), await deploymentsOf(before)]).toEqual([401, []]);
});

test("they give way to someone else's, also after their own sleep", async () => {
  await sleepAfter('2s');
  await becomes(fresh, { state: 'Asleep' });
  await sleepAfter(null);
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  const lease = {
    metadata: { namespace: 'kube-system', name: 'kube-controller-manager' },
    spec: { holderIdentity: 'someone-else', leaseDurationSeconds: 3600, renewTime },
  };
  await fresh.client.create(LEASES, lease);
  await fresh.run('get namespaces');
  await becomes(fresh, { state: 'External' });
  expect(await deploymentsOf(fresh)).toEqual([]);
});

test('a program that cannot run is reported with the cause', async () => {
  const [{ metadata, spec }] = await deploymentsOf(old);
  await platform.kube.delete(DEPLOYMENTS, { ...metadata, resourceVersion: undefined });
  await expect
    .poll(async () => (await deploymentsOf(old)).filter((each) => each.metadata.uid !== metadata.uid))
    .toHaveLength(1);
  await becomes(old, { state: 'Running' });

  const [container] = spec.template.spec.containers;
  const broken = { template: { spec: { containers: [{ ...container, args: ['--no-such-flag'] }] } } };
  await platform.kube.patch(DEPLOYMENTS, metadata, { spec: broken });
  await becomes(old, { state: 'Failing', reason: expect.stringMatching(/does not run.*exit code 1/) });

  const absent = { template: { spec: { containers: [{ ...container, command: ['kube-absent'] }] } } };
  await platform.kube.patch(DEPLOYMENTS, metadata, { spec: absent });
  await becomes(old, { state: 'Failing', reason: expect.stringContaining('this machine has no kube-absent') });
});

test('they end with their control plane', async () => {
  const token = await tokenOf(old);
  await admin.delete(old.path);
  await expect
    .poll(async () => [await deploymentsOf(old), await secretOf(old), pidsOf(old)])
    .toEqual([[], undefined, []]);
  expect(await statusWith(token, old)).toBe(401);
});
