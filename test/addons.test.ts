import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { MAX_ADDON_BYTES } from '@/lib/addons/limits';
import { CLUSTER_ROLES, CONFIG_MAPS, CRDS, NAMESPACES, resource, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { ADDONS, CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { JobLock } from '@/server/cluster/jobs/lock';
import { pathLock } from '@/server/cluster/jobs/supervisor';
import { createWithNamespace } from '@/server/kube/create';
import { apiAs, cp, refusal } from './support/api';
import { tokenOf } from './support/chart';
import { disappears, gainsAccess } from './support/eventually';
import { addControlPlane, crdVersions } from './support/inside';
import { clientFor, kubectl } from './support/kube';
import { startPlatform } from './support/platform';

/* One story, in order: the add-on `tools` reaches team-a/one and team-b/two through their class. */

let platform, admin, member, one, two;

const WIDGETS = resource('tools.example.com/v1', 'Widget', 'widgets');
const SETTINGS = { namespace: 'tools', name: 'settings' };
const PATIENT = { timeout: 120_000 };

const yaml = (...objects) => objects.map((object) => stringify(object)).join('---\n');
const configMap = (metadata, data) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
const role = (name) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRole',
  metadata: { name },
  rules: [{ apiGroups: [WIDGETS.group], resources: ['widgets'], verbs: ['get'] }],
});
const crd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.tools.example.com' },
  spec: {
    group: WIDGETS.group,
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: crdVersions(['v1']),
  },
};
/** Each object comes before the one that it needs. */
const tools = (level: string, ...more) =>
  yaml(
    { apiVersion: 'tools.example.com/v1', kind: 'Widget', metadata: { namespace: 'tools', name: 'sample' }, size: 's' },
    configMap(SETTINGS, { level }),
    role('widget-reader'),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'tools' } },
    crd,
    ...more,
  );

const serve = () => platform.serve(['--snapshot-store', join(platform.directory, 'store')]);
const put = (manifests: string, query = '') => admin.call('PUT', `/addons/tools${query}`, { manifests });
const addon = async (name = 'tools', api = admin) => (await api.get(`/addons/${name}`)).body;
const standing = async (name = 'tools') => {
  const { rollout, applied, pending, failed } = await addon(name);
  return [rollout?.phase, applied, pending, failed];
};
const reaches = (...expected) => expect.poll(standing, PATIENT).toEqual(expected);
const levels = () =>
  Promise.all([one, two].map(async ({ client }) => (await client.get(CONFIG_MAPS, SETTINGS))?.data.level));
const actions = async (namespace) =>
  (await admin.get(`/activity?namespace=${namespace}`)).body.items.map(({ action }) => action);
const lockPath = ({ clusterPath }) => JobLock.take(platform.kube, pathLock(clusterPath));

async function enter(namespace, name) {
  const path = cp(namespace, name);
  await expect.poll(async () => (await admin.get(`${path}/kubeconfig`)).status, PATIENT).toBe(200);
  const kubeconfig = (await admin.get(`${path}/kubeconfig`)).text;
  return { path, kubeconfig, client: clientFor(kubeconfig), clusterPath: (await admin.get(path)).body.clusterPath };
}

/** Runs kubectl through the proxy, as the member of team-a. */
async function asMember(...args: string[]) {
  const { ok, output } = await kubectl((await member.get(`${one.path}/kubeconfig`)).text, args);
  expect(ok, output).toBe(true);
}

const ownedBy = ({ metadata: owner }, name) =>
  one.client.create(CONFIG_MAPS, {
    metadata: {
      namespace: 'tools',
      name,
      ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: owner.name, uid: owner.uid }],
    },
  });

async function finish(path: string) {
  await expect.poll(async () => (await admin.get(path)).body.phase, PATIENT).toMatch(/Succeeded|Failed/);
  return (await admin.get(path)).body;
}

beforeAll(async () => {
  platform = await startPlatform();
  await serve();
  admin = apiAs(platform.url, platform.adminToken);
  for (const name of ['team-a', 'team-b']) await admin.post('/tenants', { name });
  const account = { namespace: 'people', name: 'ada' };
  await createWithNamespace(platform.kube, SERVICE_ACCOUNTS, { metadata: account });
  await admin.post('/tenants/team-a/members', { kind: 'ServiceAccount', ...account, role: 'owner' });
  member = apiAs(platform.url, await tokenOf(platform.kube, account));
  await gainsAccess(member, 'team-a');
});
afterAll(() => platform?.stop());

test('a class that names a missing add-on has a finding, until the add-on is written', async () => {
  const missing = async () => (await admin.get('/findings?code=AddonMissing')).body.items.map(({ name }) => name);
  expect((await admin.post('/classes', { name: 'tooled', addons: ['tools'] })).status).toBe(201);
  expect(await missing()).toEqual(['tooled']);
  expect((await admin.get('/classes')).body.items.find(({ name }) => name === 'tooled').missingAddons).toEqual([
    'tools',
  ]);

  const broken = await admin.post('/addons', { name: 'tools', manifests: `${yaml(role('a'))}---\nkind: Role\n` });
  expect(broken.body.error.message).toMatch(/^Document 2, line 13: this object needs an apiVersion/);
  expect((await admin.post('/addons', { name: 'tools', manifests: tools('1') })).status).toBe(201);
  expect(refusal(await admin.post('/addons', { name: 'tools', manifests: tools('2') }))).toEqual([
    409,
    'Conflict',
    'name',
  ]);
  expect(await missing()).toEqual([]);
});

test('a new control plane is Ready only once it has its add-ons, which wait for any other job', async () => {
  const { clusterPath } = (await admin.post('/name-previews', { namespace: 'team-a', name: 'one' })).body;
  const lock = await lockPath({ clusterPath: clusterPath.value });
  await admin.post(cp('team-a'), { name: 'one', className: 'tooled' });
  two = await addControlPlane(admin, 'team-b', 'two', { className: 'tooled' });
  expect(await two.client.get(WIDGETS, { namespace: 'tools', name: 'sample' })).toMatchObject({ size: 's' });

  const seen = async () => (await member.get(cp('team-a', 'one'))).body;
  await expect
    .poll(seen, PATIENT)
    .toMatchObject({ ready: false, reason: 'ApplyingAddons', addons: [{ name: 'tools', state: 'Pending' }] });
  expect((await admin.get('/control-planes')).body.counts).toMatchObject({ ready: 1, pending: 1 });
  expect((await admin.get('/overview')).body.counts).toMatchObject({ ready: 1, pending: 1 });
  one = await enter('team-a', 'one');
  expect(await one.client.get(CRDS, crd.metadata)).toBeUndefined();

  await lock.release();
  await expect.poll(seen, PATIENT).toMatchObject({ ready: true, addons: [{ name: 'tools', state: 'Applied' }] });
  expect((await admin.get('/overview')).body.counts).toMatchObject({ ready: 2, pending: 0 });
  await reaches('Complete', 2, 0, 0);
});

test('an object that is deleted through the proxy comes back, and the Activity says so', async () => {
  await asMember('delete', 'clusterrole', 'widget-reader', '--wait=false');
  await expect
    .poll(() => actions('team-a'), PATIENT)
    .toContain('repaired ClusterRole widget-reader, of the add-on tools');
  expect(await one.client.get(CLUSTER_ROLES, { name: 'widget-reader' })).toBeDefined();
});

test("another manager's field is a conflict, which ends when the field is given up", async () => {
  await asMember('patch', 'configmap', 'settings', '-n', 'tools', '-p', '{"data":{"level":"mine"}}');
  await reaches('Complete', 1, 0, 1);
  expect((await addon()).failures).toEqual([
    {
      namespace: 'team-a',
      name: 'one',
      state: 'Conflict',
      reason: expect.stringMatching(
        /^In ConfigMap tools\/settings, the manager "kubectl-patch" has set the field data\.level /,
      ),
    },
  ]);
  expect(await levels()).toEqual(['mine', '1']);
  expect((await member.get(one.path)).body.ready).toBe(true);

  await asMember('patch', 'configmap', 'settings', '-n', 'tools', '-p', '{"data":{"level":null}}');
  await reaches('Complete', 2, 0, 0);
  expect(await levels()).toEqual(['1', '1']);
});

test('a failed wave stops the rollout, and a member sees only their own part of that', async () => {
  const mistyped = { ...configMap({ namespace: 'tools', name: 'extra' }, {}), dtaa: { a: 'b' } };
  const { body: preview } = await put(tools('2', mistyped), '?dryRun=true');
  expect(preview).toMatchObject({
    added: [{ name: 'extra' }],
    changed: [SETTINGS],
    removed: [],
    reaches: 2,
    waves: [1, 1],
  });
  await put(tools('2', mistyped), `?confirm=${preview.plan.confirmation}`);
  await reaches('Stopped', 0, 1, 1);
  expect((await addon()).failures[0].reason).toMatch(
    /^ConfigMap tools\/extra does not fit the schema of its kind: .dtaa/,
  );
  expect(await levels()).toEqual(['2', '1']);
  expect((await admin.get('/control-planes')).body.counts.ready).toBe(2);
  await expect.poll(async () => (await platform.kube.get(ADDONS, { name: 'tools' })).status.phase).toBe('Stopped');

  const own = await addon('tools', member);
  expect(own).toMatchObject({ applied: 0, pending: 0, failed: 1, waiting: [] });
  expect(JSON.stringify([own, (await member.get('/addons')).body])).not.toMatch(/team-b|"rollout"|"objects"/);

  await put(tools('1'));
  await reaches('Complete', 2, 0, 0);
  expect(await levels()).toEqual(['1', '1']);
});

test('an admin can go on without a control plane that fails, and try it again later', async () => {
  await one.client.patch(CONFIG_MAPS, SETTINGS, { data: { level: 'mine' } });
  await put(tools('3'));
  await reaches('Stopped', 0, 1, 1);
  await admin.post('/addons/tools/resume', { skipFailed: true });
  await reaches('Complete', 1, 0, 1);
  expect(await levels()).toEqual(['mine', '3']);

  await one.client.patch(CONFIG_MAPS, SETTINGS, { data: { level: null } });
  await admin.post('/addons/tools/resume', {});
  await reaches('Complete', 2, 0, 0);
});

test('a leader that is killed between two waves loses no rollout', async () => {
  await ownedBy(await one.client.get(CONFIG_MAPS, SETTINGS), 'child');
  const { id } = (await admin.post(`${one.path}/snapshots`, {})).body;
  one.snapshot = await finish(`/namespaces/team-a/snapshots/${id}`);
  const lock = await lockPath(two);
  await put(tools('4', role('widget-auditor')));
  await expect.poll(async () => (await addon()).rollout, PATIENT).toMatchObject({ phase: 'Rolling', wave: 2 });
  expect(await levels()).toEqual(['4', '3']);

  await platform.planedeck.stop('SIGKILL');
  await lock.release();
  await serve();
  expect((await admin.get('/control-planes')).body.counts.ready).toBe(2);
  await reaches('Complete', 2, 0, 0);
  expect(await levels()).toEqual(['4', '4']);
});

test("a restore with prune leaves the add-on's objects, and what they own, as they are now", async () => {
  const stray = { namespace: 'tools', name: 'stray' };
  await one.client.create(CONFIG_MAPS, { metadata: stray });
  const child = await one.client.patch(CONFIG_MAPS, { namespace: 'tools', name: 'child' }, { data: { age: 'newer' } });
  const grandchild = await ownedBy(child, 'grandchild');
  const { id } = (await admin.post(`${one.path}/restores`, { snapshot: one.snapshot.id, prune: true })).body;
  expect((await finish(`${one.path}/restores/${id}`)).phase).toBe('Succeeded');
  expect(await one.client.get(CONFIG_MAPS, stray)).toBeUndefined();
  for (const owned of [child, grandchild]) expect(await one.client.get(CONFIG_MAPS, owned.metadata)).toEqual(owned);
  expect(await one.client.get(CLUSTER_ROLES, { name: 'widget-auditor' })).toBeDefined();
  expect(await levels()).toEqual(['4', '4']);
  expect((await actions('team-a')).join()).not.toMatch(/repaired ClusterRole widget-auditor/);
});

test('a clone is filled first and then brought up to date, and retained data is checked when it comes back', async () => {
  const copy = await addControlPlane(admin, 'team-a', 'copy', { className: 'tooled', fromSnapshot: one.snapshot.id });
  expect((await copy.client.get(CONFIG_MAPS, SETTINGS)).data.level).toBe('4');

  await copy.client.delete(CLUSTER_ROLES, { name: 'widget-reader' });
  await admin.delete(copy.path);
  await disappears(admin, 'team-a', 'copy');
  const again = await addControlPlane(admin, 'team-a', 'copy', { className: 'tooled' });
  expect(again.clusterPath).toBe(copy.clusterPath);
  expect(await again.client.get(CLUSTER_ROLES, { name: 'widget-reader' })).toBeDefined();
  await admin.delete(copy.path);
  await disappears(admin, 'team-a', 'copy');
});

test('an add-on from Git follows its ConfigMap, and one that cannot be read changes nothing', async () => {
  const home = { namespace: STATE_NAMESPACE, name: 'from-git' };
  const marker = { namespace: 'default', name: 'from-git' };
  const write = (text) => platform.kube.apply(CONFIG_MAPS, { metadata: home, data: { 'all.yaml': text } });
  const value = async () => (await two.client.get(CONFIG_MAPS, marker))?.data.value;
  await platform.kube.patch(
    CONTROL_PLANES,
    { namespace: 'team-b', name: 'two' },
    { metadata: { labels: { extras: 'yes' } } },
  );
  await platform.kube.create(ADDONS, {
    metadata: { name: 'git' },
    spec: { configMaps: [home.name], selector: { matchLabels: { extras: 'yes' } } },
  });
  await expect.poll(async () => (await addon('git')).rollout?.message, PATIENT).toMatch(/no ConfigMap from-git/);
  expect((await admin.get(two.path)).body.ready).toBe(true);

  await write(yaml(configMap(marker, { value: 'first' })));
  await expect.poll(value, PATIENT).toBe('first');
  await write('kind: [\n');
  await expect
    .poll(async () => (await addon('git')).rollout.message, PATIENT)
    .toMatch(/^ConfigMap from-git, key all.yaml, document 1, line \d/);
  expect(await value()).toBe('first');
});

test('an add-on of 8 MB is split, applied and given back whole, and a larger one is refused', async () => {
  const values = Array.from({ length: 16 }, () => randomBytes(262_000).toString('hex'));
  const manifests = yaml(...values.map((value, index) => configMap({ name: `large-${index}` }, { value })));
  expect(manifests.length / MAX_ADDON_BYTES).toBeCloseTo(1, 2);
  const body = { name: 'large', manifests, selector: { matchLabels: { extras: 'yes' } } };
  expect(refusal(await admin.post('/addons', { ...body, manifests: manifests + '#'.repeat(10_000) }))).toEqual([
    413,
    'TooLarge',
    'manifests',
  ]);
  expect((await admin.post('/addons', body)).status).toBe(201);
  expect((await platform.kube.get(ADDONS, { name: 'large' })).spec.configMaps).toHaveLength(10);
  await expect.poll(() => standing('large'), PATIENT).toEqual(['Complete', 1, 0, 0]);
  expect(
    (await two.client.get(CONFIG_MAPS, { namespace: 'default', name: 'large-15' })).data.value === values[15],
  ).toBe(true);
  expect((await admin.get('/addons/large/manifests')).body.manifests === manifests).toBe(true);
});

test("neither a change of class nor deleting the add-on erases a tenant's data", async () => {
  const own = { namespace: 'tools', name: 'precious' };
  const hasTools = async ({ path }) => (await admin.get(path)).body.addons.some(({ name }) => name === 'tools');
  for (const { client } of [one, two]) await client.create(WIDGETS, { metadata: own });
  await two.client.patch(CLUSTER_ROLES, { name: 'widget-auditor' }, { metadata: { labels: { adopted: 'yes' } } });

  await platform.kube.patch(
    CONTROL_PLANES,
    { namespace: 'team-a', name: 'one' },
    { spec: { classRef: { name: 'starter' } } },
  );
  await expect.poll(() => hasTools(one), PATIENT).toBe(false);

  const { body: unnamed } = await admin.patch('/classes/tooled?dryRun=true', { addons: null });
  expect(unnamed.plan.effects).toMatchObject([
    { type: 'kept', part: 'data of the add-on tools', names: ['team-b/two'] },
  ]);
  const { plan } = (await admin.delete('/addons/tools?dryRun=true')).body;
  const named = (type) =>
    plan.effects
      .filter((effect) => effect.type === type)
      .flatMap(({ names }) => names)
      .sort();
  expect(named('erased')).toEqual(['ClusterRole widget-auditor', 'ClusterRole widget-reader', 'team-b/two']);
  expect(named('kept')).toContain('CustomResourceDefinition widgets.tools.example.com');
  expect(refusal(await admin.delete('/addons/tools?confirm=each-'))).toEqual([409, 'PlanChanged', 'confirm']);
  expect((await admin.delete(`/addons/tools?confirm=${plan.confirmation}`)).status).toBe(200);
  await platform.kube.patch(CLASSES, { name: 'tooled' }, { spec: { addons: null } });
  await expect.poll(() => hasTools(two), PATIENT).toBe(false);

  for (const { client } of [one, two]) {
    expect(await client.get(WIDGETS, own)).toBeDefined();
    const { metadata } = await client.get(NAMESPACES, { name: 'tools' });
    expect([metadata.deletionTimestamp, Object.keys(metadata.labels)]).toEqual([
      undefined,
      ['kubernetes.io/metadata.name'],
    ]);
    expect(await client.get(CLUSTER_ROLES, { name: 'widget-reader' })).toBeUndefined();
  }
  expect(await levels()).toEqual(['4', '4']);
  expect(await two.client.get(CLUSTER_ROLES, { name: 'widget-auditor' })).toBeDefined();
});

test('another add-on takes up what a deleted one left, without a conflict', async () => {
  await admin.post('/addons', { name: 'renamed', manifests: tools('5'), selector: {} });
  await expect.poll(() => standing('renamed'), PATIENT).toEqual(['Complete', 2, 0, 0]);
  expect(await levels()).toEqual(['5', '5']);
});

test('only what Planedeck created is deleted, even by a second add-on that succeeds the first', async () => {
  const names = ['ci', 'made', 'remade'];
  const ref = (name) => ({ namespace: 'default', name });
  const accounts = () => Promise.all(names.map((name) => two.client.get(SERVICE_ACCOUNTS, ref(name))));
  const manifests = yaml(...names.map((name) => ({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: ref(name) })));
  const add = async (name) => {
    await admin.post('/addons', { name, manifests, selector: { matchLabels: { extras: 'yes' } } });
    await expect.poll(() => standing(name), PATIENT).toEqual(['Complete', 1, 0, 0]);
  };
  const remove = async (name) => {
    await platform.kube.delete(ADDONS, { name });
    await expect
      .poll(async () => (await admin.get(two.path)).body.addons.map((each) => each.name), PATIENT)
      .not.toContain(name);
  };
  const own = await two.client.create(SERVICE_ACCOUNTS, { metadata: ref('ci') });
  await add('first');
  await two.client.delete(SERVICE_ACCOUNTS, ref('remade'));
  const remade = await two.client.create(SERVICE_ACCOUNTS, { metadata: ref('remade') });
  await add('second');
  await remove('first');
  expect(await accounts()).not.toContain(undefined);
  await remove('second');
  expect((await accounts()).map((each) => each?.metadata.uid)).toEqual([
    own.metadata.uid,
    undefined,
    remade.metadata.uid,
  ]);
});

test('a first revision that has stopped neither reaches nor holds back a new control plane', async () => {
  const manifests = yaml({ ...configMap({ name: 'typo' }, {}), kind: 'ConfigMapp' });
  await admin.post('/addons', { name: 'typo', manifests, selector: {} });
  await expect.poll(() => standing('typo'), PATIENT).toEqual(['Stopped', 0, 1, 1]);
  const findings = async (api) => (await api.get('/findings?code=AddonStopped')).body.items.map(({ name }) => name);
  await expect.poll(() => findings(admin), PATIENT).toContain('typo');
  expect(await findings(member)).toEqual([]);
  expect((await admin.delete('/addons/typo?dryRun=true')).body).toMatchObject({ leaving: 0, plan: { effects: [] } });
  const late = await addControlPlane(admin, 'team-b', 'late');
  expect((await admin.get(late.path)).body).toMatchObject({
    ready: true,
    addons: [
      { name: 'renamed', state: 'Applied' },
      { name: 'typo', state: 'Pending' },
    ],
  });
  await admin.delete(late.path);
  await platform.kube.delete(ADDONS, { name: 'typo' });
  await disappears(admin, 'team-b', 'late');
});

test('a deleted namespace fails at once where no controllers run, and the reason says so', async () => {
  await asMember('delete', 'namespace', 'tools', '--wait=false');
  const failures = async () => (await addon('renamed')).failures.map(({ state, reason }) => `${state}: ${reason}`);
  await expect
    .poll(failures, PATIENT)
    .toEqual([expect.stringMatching(/^Failed: Namespace tools .* controllers .* not running/)]);
});

test('without the CRD, control planes stay Ready and the API says what to install', async () => {
  await platform.kube.delete(CRDS, { name: 'addons.planedeck.dev' });
  await expect.poll(async () => (await admin.get('/addons')).body.unavailable, PATIENT).toMatch(/planedeck install/);
  expect(refusal(await put(tools('6')))).toEqual([503, 'Unavailable', undefined]);
  expect((await admin.get('/control-planes')).body.counts.ready).toBe(2);
  expect(await levels()).toEqual(['5', '5']);
});
