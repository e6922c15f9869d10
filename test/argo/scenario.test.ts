import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MUTATING_WEBHOOKS, secretOf, VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { KPLANE_NAMESPACE, OPERATOR_DEPLOYMENT } from '@/lib/kplane';
import { mergePatched } from '@/lib/kube/merge-patch';
import { CRDS, DEPLOYMENTS, LEASES, NAMESPACES, resource, SECRETS } from '@/lib/kube/resources';
import { buildCrd } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { EXPIRY_ANNOTATION, PROTECTED_ANNOTATION } from '@/lib/schemas/lifetime';
import { OPERATOR_LEASE_REF } from '@/server/sandbox/operator/operator';
import { cp } from '../support/api';
import { CHART } from '../support/chart';
import { removeDirectory, scratchDirectory } from '../support/cli';
import { disappears, reaches } from '../support/eventually';
import { kubectl } from '../support/kube';
import { startSandbox } from '../support/sandbox';
import { startArgo } from './argo';
import { shown } from './guide';

/*
 * Follows docs/guides/argo-cd.md with Argo CD's own controller and repository server. Every setting and manifest is read
 * from the manual. Later tests use what earlier ones left, so run the file whole.
 */

const TEAM = 'shop-web';
const SHOP = shown('Organisation', 'shop');
const WEB = shown('ControlPlane', 'web');
const TOOLS = shown('Addon', 'tools');

let home, sandbox, api, argo, platform, team, storefront;

const plane = (name: string, changes = {}) => mergePatched(mergePatched(WEB, { metadata: { name } }), changes);
const live = (name: string) => sandbox.admin.get(CONTROL_PLANES, { namespace: TEAM, name });
const get = async (path: string) => (await api.get(path)).body;
const members = async (tenant: string) =>
  (await get(`/tenants/${tenant}/members`)).items.map(({ name }) => name).sort();
const saying = (words: string) => ({ message: expect.stringContaining(words) });

/** Runs kubectl inside one of the team's control planes. */
async function inside(name: string, line: string) {
  await reaches(api, TEAM, name);
  const { body } = await api.post(`${cp(TEAM, name)}/access`, { level: 'admin' });
  return kubectl(body.kubeconfig, line.split(' '));
}
const store = async (name: string) =>
  expect(await inside(name, 'create configmap orders --from-literal=count=7')).toMatchObject({ ok: true });
const stored = async (name: string) => (await inside(name, 'get configmap orders -o jsonpath={.data.count}')).output;

/** Removes a control plane from Git. The sync waits, with nothing deleted, until it is confirmed. */
async function pruneConfirmed(name: string, otherChanges = {}) {
  await team.push({ [name]: null, ...otherChanges });
  await team.reaches({ isSyncing: true, ...saying('pruning confirmation') });
  expect((await live(name)).metadata.deletionTimestamp).toBeUndefined();
  await team.confirm();
}

beforeAll(async () => {
  home = scratchDirectory();
  sandbox = await startSandbox('empty');
  api = sandbox.as('platform-admin');
  argo = await startArgo(sandbox, home);
  await argo.addProject('platform');
  await argo.addProject('shop');
  platform = argo.application('tenants');
  team = argo.application('shop');
});
afterAll(async () => {
  await argo?.stop();
  await sandbox?.stop();
  removeDirectory(home);
});

test('an Organisation and an Addon are Progressing until Planedeck has applied them', async () => {
  sandbox.cli.child.kill('SIGSTOP');
  try {
    await platform.push({ shop: SHOP, tools: TOOLS });
    await platform.synced({ 'Organisation/shop': 'Progressing', 'Addon/tools': 'Progressing' });
  } finally {
    sandbox.cli.child.kill('SIGCONT');
  }
  await platform.synced({ 'Organisation/shop': 'Healthy', 'Addon/tools': 'Healthy' });
  expect(await get(`/tenants/${TEAM}`)).toMatchObject({ parent: 'shop', quota: 4 });
  await platform.hasNoDrift();
});

test('they are Degraded while Planedeck refuses them', async () => {
  await platform.push({
    shop: mergePatched(SHOP, { spec: { quota: 1 } }),
    tools: mergePatched(TOOLS, { spec: { manifests: 'kind: [' } }),
  });
  await platform.synced({ 'Organisation/shop': 'Degraded', 'Addon/tools': 'Degraded' });
  await platform.push({ shop: SHOP, tools: TOOLS });
  await platform.synced({ 'Organisation/shop': 'Healthy', 'Addon/tools': 'Healthy' });
});

test("a control plane is made as the team's service account, and is Progressing until the operator reports", async () => {
  const operator = { namespace: KPLANE_NAMESPACE, name: OPERATOR_DEPLOYMENT };
  const scale = (replicas: number) => sandbox.admin.patch(DEPLOYMENTS, operator, { spec: { replicas } });
  await scale(0);
  await expect.poll(async () => (await sandbox.admin.get(LEASES, OPERATOR_LEASE_REF))?.spec.holderIdentity).toBeFalsy();
  await team.push({ web: WEB });
  await team.synced({ 'ControlPlane/web': 'Progressing' });
  await scale(1);
  await team.synced({ 'ControlPlane/web': 'Healthy' });
  expect(await get(cp(TEAM, 'web'))).toMatchObject({
    clusterPath: expect.stringMatching(/^shop-web-web-/),
    createdBy: 'system:serviceaccount:argocd:shop',
  });
  await team.hasNoDrift();
  await store('web');
});

test('a control plane that the operator will not run is Degraded', async () => {
  await team.push({ web: plane('web', { spec: { classRef: null, mode: 'Dedicated' } }) });
  await team.synced({ 'ControlPlane/web': 'Degraded' });
  await team.push({ web: WEB });
  await team.synced({ 'ControlPlane/web': 'Healthy' });
});

test.each([
  ['choose a path', { spec: { virtual: { clusterPath: 'chosen' } } }, 'CustomClusterPath'],
  ['name a class that does not exist', { spec: { classRef: { name: 'none' } } }, 'ClassNotFound'],
])('the webhook does not let the team %s', async (_, changes, code) => {
  await team.push({ refused: plane('refused', changes) });
  await team.reaches(saying(`(${code})`));
  await team.terminate();
  await team.push({ refused: null });
  await team.synced();
  expect(await live('refused')).toBeUndefined();
});

test('it deploys into the control plane through the proxy, with a named token', async () => {
  const { body } = await api.post(`${cp(TEAM, 'web')}/access`, { level: 'admin', name: 'argo-cd' });
  const values = {
    'https://planedeck.example.com/k8s/shop-web/web': body.cluster.server,
    TOKEN: body.token,
    CA_DATA: body.cluster['certificate-authority-data'],
    SERVER_NAME: body.cluster['tls-server-name'] ?? '',
  };
  const cluster = await sandbox.admin.create(SECRETS, shown('Secret', 'shop-web-web', values));
  await argo.addProject('storefront', values);
  storefront = argo.application('storefront', values);
  const prices = (tea: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'prices' },
    data: { tea },
  });
  const offers = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'offers' } };
  const price = async () => (await inside('web', 'get cm prices -n storefront -o jsonpath={.data.tea}')).output;

  await storefront.push({ prices: prices('3'), offers });
  await storefront.synced();
  expect(await price()).toBe('3');
  await storefront.hasNoDrift();

  await storefront.push({ prices: prices('4'), offers: null });
  await storefront.synced();
  expect(await inside('web', 'get cm offers -n storefront')).toMatchObject({
    output: expect.stringContaining('NotFound'),
  });

  // Only Argo CD's watch through the proxy can tell it of this.
  await inside('web', 'delete cm prices -n storefront');
  await expect.poll(price).toBe('4');
  await expect
    .poll(async () => (await get(`/activity?namespace=${TEAM}&user=token:argo-cd`)).items.map(({ action }) => action))
    .toContainEqual(expect.stringContaining('offers'));
  await storefront.change({ spec: { syncPolicy: null } });
  await sandbox.admin.delete(SECRETS, cluster.metadata);
});

test('a default class, an expiry, an add-on and an edit in Planedeck are no drift', async () => {
  const annotations = { 'planedeck.dev/default': 'true', 'planedeck.dev/default-lifetime': '7d' };
  await sandbox.admin.create(CLASSES, {
    metadata: { name: 'usual', annotations },
    spec: { deletionPolicy: 'Destroy' },
  });
  await expect
    .poll(async () => (await get('/classes')).items)
    .toContainEqual(expect.objectContaining({ default: true }));
  const plain = (labels: object) => plane('plain', { metadata: { labels }, spec: { classRef: null } });
  await team.push({ plain: plain({ env: 'prod' }) });
  await team.synced({ 'ControlPlane/plain': 'Healthy' });
  await store('plain');
  expect(await inside('plain', 'get namespace tools')).toMatchObject({ ok: true });
  const filled = await live('plain');
  expect(filled).toMatchObject({
    metadata: { annotations: { [EXPIRY_ANNOTATION]: expect.any(String) } },
    spec: { classRef: { name: 'usual' } },
  });

  const { startedAt } = await team.state();
  expect((await api.patch(cp(TEAM, 'plain'), { expiresIn: 1 })).status).toBe(200);
  await expect
    .poll(async () => (await live('plain')).metadata.annotations)
    .toHaveProperty(['planedeck.dev/held-expiry']);
  await Promise.all([team.hasNoDrift(), platform.hasNoDrift()]);
  expect(await team.state()).toMatchObject({ startedAt });

  // A later sync leaves all of that as it is.
  await team.push({ plain: plain({ env: 'prod', tier: 'gold' }) });
  await team.synced({ 'ControlPlane/plain': 'Healthy' });
  const { metadata, spec } = await live('plain');
  expect([metadata.uid, metadata.labels.tier, spec]).toEqual([filled.metadata.uid, 'gold', filled.spec]);
});

test('a pruned add-on leaves what holds data', async () => {
  await platform.push({ tools: null });
  await platform.synced();
  await expect.poll(async () => (await get(cp(TEAM, 'plain'))).addons).toEqual([]);
  expect(await inside('plain', 'get namespace tools -o jsonpath={.status.phase}')).toMatchObject({ output: 'Active' });
});

test("a prune keeps the data of a manifest that never asked for its default class's Destroy", async () => {
  await pruneConfirmed('plain');
  await team.synced();
  await disappears(api, TEAM, 'plain');
  await team.push({ plain: plane('plain', { spec: { classRef: null } }) });
  await team.synced({ 'ControlPlane/plain': 'Healthy' });
  expect(await stored('plain')).toBe('7');
});

test('a control plane that was pruned under Retain has its data when the commit is reverted', async () => {
  await pruneConfirmed('web');
  await team.synced();
  await disappears(api, TEAM, 'web');
  await team.push({ web: WEB });
  await team.synced({ 'ControlPlane/web': 'Healthy' });
  expect(await stored('web')).toBe('7');
  expect((await get(`${cp(TEAM, 'web')}/access`)).items.filter(({ name }) => name)).toEqual([]);
});

test('a frozen control plane is not pruned, and the rest of that commit waits', async () => {
  const freeze = `${cp(TEAM, 'web')}/freeze`;
  expect((await api.call('PUT', freeze, { reason: 'Being looked into.' })).status).toBeLessThan(300);
  await pruneConfirmed('web', { later: plane('later') });
  await team.reaches(saying('(Frozen)'));
  await team.terminate();
  expect(await live('later')).toBeUndefined();
  await team.push({ web: WEB, later: null });
  await team.synced({ 'ControlPlane/web': 'Healthy' });
  await api.delete(freeze);
  expect(await stored('web')).toBe('7');
});

test('a protected control plane is not pruned, and the team cannot lift the protection from Git', async () => {
  expect((await api.call('PUT', `${cp(TEAM, 'web')}/protection`)).status).toBeLessThan(300);
  await team.hasNoDrift();
  await pruneConfirmed('web');
  await team.reaches(saying('(Protected)'));
  await team.terminate();
  await team.push({ web: plane('web', { metadata: { annotations: { [PROTECTED_ANNOTATION]: 'false' } } }) });
  await team.reaches(saying('(Forbidden)'));
  await team.terminate();
  await team.push({ web: WEB });
  await team.synced({ 'ControlPlane/web': 'Healthy' });
  expect([(await get(cp(TEAM, 'web'))).protected, await stored('web')]).toEqual([true, '7']);
});

test('a prune under Destroy can be called off, and erases the data only once it is confirmed', async () => {
  const scratch = plane('scratch', { spec: { deletionPolicy: 'Destroy' } });
  await team.push({ scratch });
  await team.synced({ 'ControlPlane/scratch': 'Healthy' });
  await store('scratch');

  // The earlier confirmations do not count for this sync.
  await team.push({ scratch: null });
  await team.reaches({ isSyncing: true, ...saying('pruning confirmation') });
  await team.terminate();
  await team.push({ scratch });
  await team.synced();
  expect(await stored('scratch')).toBe('7');

  await pruneConfirmed('scratch');
  await team.synced();
  await disappears(api, TEAM, 'scratch');
  await team.push({ scratch });
  await team.synced({ 'ControlPlane/scratch': 'Healthy' });
  expect(await stored('scratch')).toContain('NotFound');
});

test('removing a project, and then its Organisation, deletes nothing', async () => {
  const standing = async () => ({
    uids: await Promise.all(
      ['shop', TEAM].map(async (name) => {
        const { uid, deletionTimestamp } = (await sandbox.admin.get(NAMESPACES, { name })).metadata;
        return [uid, deletionTimestamp];
      }),
    ),
    quota: (await get(`/tenants/${TEAM}`)).quota,
    members: await members(TEAM),
    data: [await stored('web'), await stored('plain')],
  });
  const before = await standing();
  expect(before).toMatchObject({ quota: 4, members: ['shop', 'shop-leads'], data: ['7', '7'] });

  await platform.push({ shop: mergePatched(SHOP, { spec: { projects: null } }), tools: TOOLS });
  await platform.synced({ 'Organisation/shop': 'Healthy' });
  expect(await standing()).toEqual(before);

  await platform.push({ shop: null });
  await platform.synced();
  expect((await platform.state()).health).not.toHaveProperty(['Organisation/shop']);
  expect(await standing()).toEqual(before);

  await platform.push({ shop: SHOP });
  await platform.synced({ 'Organisation/shop': 'Healthy' });
  expect(await standing()).toEqual(before);
});

test("deleting the team's Application deletes nothing until that is confirmed", async () => {
  await team.deleteWithObjects();
  await expect.poll(argo.controllerLog).toContain('requires manual confirmation to delete');
  for (const name of ['web', 'plain', 'scratch']) expect((await live(name)).metadata.deletionTimestamp).toBeUndefined();
});

// Last, because the chart's webhook registration replaces the sandbox's, and no pod runs to answer it.
test("Planedeck's chart syncs, and stays in sync", async () => {
  for (const kind of ['Issuer', 'Certificate']) {
    const type = resource('cert-manager.io/v1', kind, `${kind.toLowerCase()}s`);
    await sandbox.admin.create(
      CRDS,
      buildCrd(type, 'Namespaced', { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }),
    );
  }
  for (const kind of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]) await sandbox.admin.delete(kind, { name: 'planedeck' });
  const chart = argo.application('planedeck');
  cpSync(CHART, chart.folder, { recursive: true });
  await chart.push({});
  await chart.synced();
  await chart.hasNoDrift();

  // As cert-manager's injector does.
  const caBundle = readFileSync(join(sandbox.directory, 'pki/ca.crt'), 'base64');
  for (const kind of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]) {
    const found = await sandbox.admin.get(kind, { name: 'planedeck' });
    const webhooks = found.webhooks.map((each) => mergePatched(each, { clientConfig: { caBundle } }));
    await sandbox.admin.update(kind, { ...found, webhooks });
  }
  await chart.hasNoDrift();

  await chart.change({ spec: { source: { helm: { valuesObject: { replicas: 3 } } } } });
  const deployment = () => sandbox.admin.get(DEPLOYMENTS, { namespace: 'planedeck', name: 'planedeck' });
  await expect.poll(deployment).toMatchObject({ spec: { replicas: 3 } });
  await chart.synced();
  await chart.hasNoDrift();
  const registration = await sandbox.admin.get(MUTATING_WEBHOOKS, { name: 'planedeck' });
  expect(secretOf(registration)).toBeDefined();
  expect(registration.webhooks.map(({ clientConfig }) => clientConfig.caBundle)).toEqual([caBundle, caBundle]);

  // Without the guide's exception, the new secret of each render is a difference, and the only one.
  await chart.change({ spec: { ignoreDifferences: null, syncPolicy: { automated: null } } });
  await chart.refresh();
  await chart.reaches({ drifted: ['MutatingWebhookConfiguration/planedeck'] });
});
