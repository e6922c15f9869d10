import { afterAll, beforeAll, expect, test } from 'vitest';
import { NAME_LABEL } from '@/lib/kplane';
import { quotaKey, QUOTAS } from '@/lib/kube/quota';
import { NAMESPACES, SECRETS, typeMeta } from '@/lib/kube/resources';
import { BLUEPRINTS, CLASSES, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { EXPIRY_ANNOTATION, expiryAfter } from '@/lib/schemas/lifetime';
import { cp, refusal } from './support/api';
import { gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { addTenant } from './support/kube';
import { borrowCluster } from './support/shared';

/* Input is used whole or refused, and data that was kept can be reached again. There is no operator. */

let cluster, kube, app, admin, alice;

const HEAD = 'apiVersion: controlplane.kplane.dev/v1alpha1\nkind: ControlPlane\n';
const plane = (name, spec = {}) => ({ ...typeMeta(CONTROL_PLANES), metadata: { name }, spec });
const registration = (name) => ({
  ...typeMeta(REGISTRATIONS),
  metadata: { name: `${name}-services` },
  spec: { controlPlaneRef: { name } },
});
const send = async (api, query, file) => (await api.post(`/imports?${query}`, file)).body.items;
const outcomes = (items) => items.map(({ outcome, error }) => error?.code ?? outcome);

beforeAll(async () => {
  cluster = await borrowCluster(installAll);
  kube = cluster.admin;
  const namespaces = ['e1', 'small', 'source', 'target', 'acme', 'acme-payments', 'large'];
  for (const name of namespaces) await addTenant(kube, name, { alice: 'editor' });
  await kube.create(CLASSES, { metadata: { name: 'e2' }, spec: {} });
  app = await cluster.app();
  [admin, alice] = [app.as('admin'), app.as('alice')];
  await gainsAccess(alice, namespaces.at(-1));
});
afterAll(() => cluster?.stop());

test('words that look like numbers stay, and a field that is misspelt or misplaced is refused on its line', async () => {
  await send(
    alice,
    'namespace=target',
    `${HEAD}metadata:\n  name: shop\n  namespace: e1\n  labels: {tier: e5}\nspec: {classRef: {name: e2}}`,
  );
  expect(await kube.get(CONTROL_PLANES, { namespace: 'e1', name: 'shop' })).toMatchObject({
    metadata: { labels: { tier: 'e5' } },
    spec: { classRef: { name: 'e2' } },
  });
  for (const field of ['namspace: e1', 'lables: {a: b}', 'spec: {deletionPolicy: Destroy}']) {
    const [{ error }] = await send(alice, 'namespace=target', `${HEAD}metadata:\n  name: shop\n  ${field}`);
    expect(error).toMatchObject({ field: `metadata.${field.split(':')[0]}`, line: 5 });
  }
});

test('a check counts the quota as the apply does, and neither makes what needs a refused object', async () => {
  const key = quotaKey(CONTROL_PLANES);
  const ref = { namespace: 'small', name: 'one' };
  await kube.create(QUOTAS, { metadata: ref, spec: { hard: { [key]: '1' } } });
  await kube.patch(QUOTAS, ref, { status: { hard: { [key]: '1' }, used: { [key]: '0' } } }, { subresource: 'status' });
  const file = [plane('a'), plane('b'), plane('c', { mode: 'Odd' }), ...['a', 'b', 'c'].map(registration)];
  const expected = ['created', 'QuotaExceeded', 'Invalid', 'created', 'Conflict', 'Conflict'];
  await expect.poll(async () => outcomes(await send(alice, 'namespace=small&dryRun=true', file))).toEqual(expected);
  expect(outcomes(await send(alice, 'namespace=small', file))).toEqual(expected);
});

test('an export is imported into another project as a copy, which touches nothing that is there', async () => {
  await alice.post('/namespaces/source/blueprints', {
    name: 'web',
    spec: { controlPlane: { className: 'starter', registration: {} } },
  });
  const original = (await alice.post(cp('source'), { name: 'dev', blueprint: { kind: 'Blueprint', name: 'web' } }))
    .body;
  const { text } = await alice.get('/export?namespace=source');
  expect((await send(alice, 'namespace=target&dryRun=true', text))[0].notes).toEqual([
    expect.stringContaining('import it as a copy'),
  ]);

  expect(outcomes(await send(alice, 'namespace=target&copy=true', text))).toEqual(['created', 'created', 'created']);
  const copy = (await alice.get(cp('target', 'dev'))).body;
  expect([copy.className, copy.clusterPath === original.clusterPath]).toEqual(['starter', false]);
  expect((await alice.get(`${cp('target', 'dev')}/blueprint`)).body.blueprint).toMatchObject({
    namespace: 'target',
    state: 'current',
  });
  expect((await alice.get(`${cp('target', 'dev')}/registrations`)).body.items).toMatchObject([
    { name: 'dev-services', owned: true },
  ]);

  expect(outcomes(await send(alice, 'namespace=target&copy=true', text))).toEqual([
    'unchanged',
    'unchanged',
    'unchanged',
  ]);
  const edited = text.replace('mode: Virtual', 'mode: Virtual\n  deletionPolicy: Destroy');
  expect(outcomes(await send(alice, 'namespace=source&copy=true', edited))[1]).toBe('AlreadyExists');
  expect(refusal(await alice.post('/imports?copy=true', text))).toEqual([422, 'Invalid', 'namespace']);
});

const expiring = (name, seconds) => ({
  ...plane(name, { deletionPolicy: 'Destroy' }),
  metadata: { name, annotations: { [EXPIRY_ANNOTATION]: expiryAfter(seconds) } },
});
const check = async (query, file) => (await alice.post(`/imports?dryRun=true&${query}`, file)).body;

test("a check shows an expiry, and a copy does not get the original's", async () => {
  const file = expiring('brief', 3600);
  expect((await check('namespace=target', file)).plan.effects).toMatchObject([
    { type: 'expires', names: ['target/brief'], fate: 'erased', isNew: true },
  ]);
  expect((await check('namespace=target&copy=true', file)).plan.effects).toEqual([]);
  const [{ notes }] = await send(alice, 'namespace=target&copy=true', file);
  expect(notes[0]).toContain("The original's expiry");
  const { metadata } = await kube.get(CONTROL_PLANES, { namespace: 'target', name: 'brief' });
  expect(metadata.annotations[EXPIRY_ANNOTATION]).toBeUndefined();
});

test('a turn to Destroy is applied with the confirmation of its plan, unless it has come to erase sooner', async () => {
  await send(alice, 'namespace=target', plane('turning'));
  const file = [plane('bystander'), plane('turning', { deletionPolicy: 'Destroy' })];
  const apply = (plan) => alice.post(`/imports?namespace=target&confirm=${plan.confirmation}`, file);
  const { plan } = await check('namespace=target', file);
  expect(plan).toMatchObject({ effects: [{ type: 'erased', onDeletion: true }], typeToConfirm: 'erase 1' });

  await alice.patch(cp('target', 'turning'), { expiresIn: 3600 });
  const { error } = (await apply(plan)).body;
  expect([error.code, error.plan.effects.map(({ type }) => type)]).toEqual(['PlanChanged', ['erased', 'expires']]);
  expect(await kube.get(CONTROL_PLANES, { namespace: 'target', name: 'bystander' })).toBeUndefined();
  expect(outcomes((await apply(error.plan)).body.items)).toEqual(['created', 'updated']);
});

test('a check shows the retained data that a control plane is given and puts at stake, and a copy starts empty', async () => {
  const { clusterPath } = (await alice.post(cp('target'), { name: 'kept' })).body;
  await alice.delete(cp('target', 'kept'));
  await expect
    .poll(async () => (await check('namespace=target', expiring('kept', 3600))).plan)
    .toMatchObject({
      effects: [{ type: 'erased' }, { type: 'expires' }, { type: 'taken-over', names: [clusterPath] }],
      typeToConfirm: 'erase 1',
    });
  await send(alice, 'namespace=target&copy=true', plane('kept'));
  expect((await alice.get(cp('target', 'kept'))).body.clusterPath).toMatch(
    new RegExp(`^(?!${clusterPath})target-kept`),
  );
});

test('an export of megabytes imports again', async () => {
  const labels = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`label-${index}`, 'x'.repeat(60)]));
  for (let index = 0; index < 8; index++)
    await kube.create(BLUEPRINTS, { metadata: { namespace: 'large', name: `b${index}`, labels }, spec: {} });
  const exported = async () => (await alice.get('/export?namespace=large')).text;
  await expect.poll(async () => (await exported()).split('---\n').length).toBe(8);
  const text = await exported();
  expect(text.length).toBeGreaterThan(1_500_000);
  expect(outcomes(await send(alice, 'dryRun=true', text))).toEqual(Array(8).fill('unchanged'));
});

test('a blueprint nested thousands deep, which kubectl can write, fails only itself', async () => {
  const value = JSON.parse(`${'['.repeat(3000)}${']'.repeat(3000)}`);
  const patches = [
    { name: 'p', selector: { kind: 'ControlPlane' }, jsonPatches: [{ op: 'add', path: '/metadata/labels', value }] },
  ];
  await kube.create(BLUEPRINTS, { metadata: { namespace: 'e1', name: 'deep' }, spec: { patches } });
  const listed = async () => (await admin.get('/blueprints')).body.items.find(({ name }) => name === 'deep');
  await expect.poll(listed).toMatchObject({ problems: [{ code: 'TooLarge' }] });
  expect((await alice.delete('/namespaces/e1/blueprints/deep')).status).toBe(200);
});

test('a change of status is no conflict for an edit, and a Secret that does not exist is a warning', async () => {
  const ref = { namespace: 'e1', name: 'shop' };
  const { revision } = (await alice.get(cp('e1', 'shop'))).body;
  await kube.patch(CONTROL_PLANES, ref, { status: { endpoint: 'https://a.test' } }, { subresource: 'status' });
  expect((await alice.patch(cp('e1', 'shop'), { revision, labels: { a: 'b' } })).status).toBe(200);
  expect(refusal(await alice.patch(cp('e1', 'shop'), { revision, labels: { a: 'c' } }))).toEqual([
    409,
    'Conflict',
    'revision',
  ]);

  const secret = { namespace: 'e1', name: 'mine' };
  const add = async () =>
    (await alice.post(`${cp('e1', 'shop')}/registrations?dryRun=true`, { name: 'r', kubeconfigSecretRef: secret })).body
      .problems;
  expect(await add()).toMatchObject([{ code: 'NotFound', blocking: false }]);
  await kube.create(SECRETS, { metadata: secret });
  expect(await add()).toEqual([]);
});

const retained = async (api) => (await api.get('/retained-data?q=acme')).body.items;

test("a neighbour's name cannot lock retained data out, and a tenant can take their own back under another", async () => {
  const { clusterPath, managementNamespace } = (await alice.post(cp('acme-payments'), { name: 'dev' })).body;
  await alice.delete(cp('acme-payments', 'dev'));
  await expect.poll(() => retained(alice)).toMatchObject([{ clusterPath, reattachDenied: null }]);
  expect((await alice.post(cp('acme'), { name: 'payments-dev' })).body.error).toMatchObject({
    code: 'ManagementNamespaceShared',
    suggestedName: 'payments-dev-2',
  });

  // What the operator left, or a restore brought back, is no obstacle to its own control plane.
  await kube.create(NAMESPACES, { metadata: { name: managementNamespace, labels: { [NAME_LABEL]: 'dev' } } });
  await expect.poll(() => app.manager.fleet.namespaces.get({ name: managementNamespace })).toBeDefined();
  expect((await alice.post('/name-previews', { namespace: 'acme-payments', name: 'dev' })).body.problems).toMatchObject(
    [{ code: 'RetainedData' }],
  );

  expect(refusal(await alice.post(cp('acme'), { name: 'other', clusterPath, reattach: true }))[1]).toBe(
    'CustomClusterPath',
  );
  expect((await alice.post(cp('acme-payments'), { name: 'other', clusterPath, reattach: true })).status).toBe(201);
  await expect.poll(async () => (await alice.get(cp('acme-payments', 'other'))).body.holdsClaim).toBe(true);
  expect(refusal(await alice.post(cp('acme-payments'), { name: 'third', clusterPath, reattach: true }))[1]).toBe(
    'ClusterPathShared',
  );
  await alice.delete(cp('acme-payments', 'other'));
});

test("a purge that the operator never takes up is called off, and the data is its owner's again", async () => {
  await expect.poll(() => retained(alice)).toMatchObject([{ name: 'other' }]);
  const [{ clusterPath }] = await retained(alice);
  // A default makes a class required of everything but the control plane that a purge makes.
  expect((await admin.post('/classes', { name: 'usual', default: true })).status).toBe(201);
  const purge = `/retained-data/${clusterPath}/purge`;
  const purging = admin.post(purge);
  await expect.poll(() => retained(admin)).toMatchObject([{ purging: true }]);
  expect((await admin.get('/usage')).text).not.toContain('planedeck-system');
  expect((await admin.delete(purge)).body).toEqual({ clusterPath, mayBeErased: false });
  expect((await purging).body.error.message).toContain('Nothing has been erased');
  await expect
    .poll(() => retained(alice))
    .toMatchObject([{ clusterPath, name: 'other', purging: false, underDestroy: false }]);
  expect((await admin.delete(purge)).status).toBe(404);
});
