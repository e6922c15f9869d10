import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { NAMESPACES } from '@/lib/kube/resources';
import { BLUEPRINT_ANNOTATION } from '@/lib/schemas/blueprint-record';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { cp, refusal } from './support/api';
import { runCli } from './support/cli';
import { gainsAccess } from './support/eventually';
import { installKplane } from './support/installed';
import { addTenant, kubectl } from './support/kube';
import { borrowCluster } from './support/shared';

let cluster, admin, alice, bob, viewer;

const stored = (namespace, name, resource = CONTROL_PLANES) => cluster.admin.get(resource, { namespace, name });
const offered = async (api, query = '') => (await api.get(`/blueprints${query}`)).body.items.map(({ name }) => name);
const put = (api, path, body) => api.call('PUT', path, body);

beforeAll(async () => {
  cluster = await borrowCluster(installKplane);
  await addTenant(cluster.admin, 'team-a', { alice: 'editor', viewer: 'viewer' });
  await addTenant(cluster.admin, 'team-b', { bob: 'editor' });
  await cluster.admin.patch(NAMESPACES, { name: 'team-a' }, { metadata: { labels: { tier: 'gold' } } });
  await cluster.admin.create(CLASSES, { metadata: { name: 'starter' }, spec: {} });
  const dashboard = await cluster.app();
  [admin, alice, bob, viewer] = ['admin', 'alice', 'bob', 'viewer'].map(dashboard.as);
  await gainsAccess(bob, 'team-b');
});
afterAll(() => cluster?.stop());

test('without the CRDs blueprints say so and the rest works, and install turns them on', async () => {
  expect((await alice.get('/blueprints')).body).toEqual({
    items: [],
    unavailable: expect.stringContaining('planedeck install'),
  });
  const blueprint = { kind: 'ClusterBlueprint', name: 'any' };
  expect(refusal(await alice.post(cp('team-a'), { name: 'early', blueprint }))).toEqual([
    503,
    'Unavailable',
    'blueprint',
  ]);
  expect((await alice.post(cp('team-a'), { name: 'plain', className: 'starter' })).status).toBe(201);
  expect((await alice.get('/classes')).body.items).toHaveLength(1);

  const { stdout } = await runCli(['install', '--kubeconfig', cluster.kubeconfigs.admin]);
  expect(stdout).toContain('clusterblueprints.planedeck.dev created');
  await expect.poll(async () => (await alice.get('/blueprints')).body.unavailable).toBeNull();
});

test("the API server prunes the other scope's fields, and refuses a repeated variant", async () => {
  const definition = (secret) => ({ registration: { kubeconfigSecretRef: secret } });
  const specWith = (secret, rest) => ({
    ...rest,
    controlPlane: definition(secret),
    variants: [{ name: 'a', ...definition(secret) }],
  });
  const [wide, narrow] = [{ namespaceSelector: { matchLabels: { a: 'b' } } }, { shareWithDescendants: true }];
  const secret = { name: 's', namespace: 'n' };
  const write = async (resource, namespace, spec) =>
    (await cluster.admin.create(resource, { metadata: { namespace, name: 'probe' }, spec }, { dryRun: true })).spec;

  const everything = specWith(secret, { ...wide, ...narrow });
  expect(await write(BLUEPRINTS, 'team-a', everything)).toEqual(specWith({ name: 's' }, narrow));
  expect(await write(CLUSTER_BLUEPRINTS, undefined, everything)).toEqual(specWith(secret, wide));
  for (const [resource, namespace] of [[BLUEPRINTS, 'team-a'], [CLUSTER_BLUEPRINTS]])
    await expect(write(resource, namespace, { variants: [{ name: 'a' }, { name: 'a' }] })).rejects.toThrow(
      'Duplicate value',
    );
  expect(refusal(await alice.post('/namespaces/team-a/blueprints', { name: 'x', spec: wide }))).toEqual([
    422,
    'Invalid',
    'spec.namespaceSelector',
  ]);
});

test('a tenant can neither see nor use a blueprint that is closed to them', async () => {
  const spec = { namespaceSelector: { matchLabels: { tier: 'gold' } }, controlPlane: { labels: { secret: 'sauce' } } };
  expect((await bob.post('/cluster-blueprints', { name: 'gold', spec })).status).toBe(403);
  expect((await admin.post('/cluster-blueprints', { name: 'gold', spec })).status).toBe(201);
  expect((await viewer.post('/namespaces/team-a/blueprints', { name: 'private', spec: {} })).status).toBe(403);
  expect((await alice.post('/namespaces/team-a/blueprints', { name: 'private', spec: {} })).status).toBe(201);

  expect([await offered(alice), await offered(viewer, '?namespace=team-a')]).toEqual(
    Array(2).fill(['gold', 'private']),
  );
  expect([
    await offered(bob),
    await offered(bob, '?namespace=team-a'),
    await offered(admin, '?namespace=team-b'),
  ]).toEqual([[], [], []]);
  expect((await alice.get('/cluster-blueprints/gold')).text).not.toContain('tier');
  for (const path of ['/cluster-blueprints/gold', '/namespaces/team-a/blueprints/private'])
    expect((await bob.get(path)).status).toBe(404);
  await expect(cluster.clientOf('bob').get(CLUSTER_BLUEPRINTS, { name: 'gold' })).rejects.toThrow('forbidden');

  const gold = { kind: 'ClusterBlueprint', name: 'gold' };
  for (const blueprint of [gold, { kind: 'Blueprint', namespace: 'team-a', name: 'private' }]) {
    expect(refusal(await bob.post(cp('team-b'), { name: 'x', blueprint }))).toEqual([
      422,
      'BlueprintNotFound',
      'blueprint',
    ]);
    for (const namespace of ['team-a', 'team-b']) {
      const preview = await bob.post('/name-previews', { namespace, name: 'x', blueprint });
      expect([preview.body.problems[0].code, preview.text.includes('sauce')]).toEqual(['BlueprintNotFound', false]);
    }
  }

  const record = JSON.stringify({ version: 1, name: 'gold', applied: { controlPlane: { metadata: {}, spec: {} } } });
  const metadata = { namespace: 'team-b', name: 'claims-gold', annotations: { [BLUEPRINT_ANNOTATION]: record } };
  await cluster.clientOf('bob').create(CONTROL_PLANES, { metadata, spec: { classRef: { name: 'starter' } } });
  const lineage = await bob.get(`${cp('team-b', 'claims-gold')}/blueprint`);
  expect([lineage.body.blueprint.state, lineage.text.includes('sauce')]).toEqual(['unavailable', false]);

  expect((await alice.post(cp('team-a'), { name: 'golden', blueprint: gold })).body.labels).toEqual({
    secret: 'sauce',
  });
  expect((await alice.get('/cluster-blueprints/gold')).body.users.items.map(({ name }) => name)).toEqual(['golden']);
});

test('a shared Blueprint reaches the projects under its namespace, and no other', async () => {
  await addTenant(cluster.admin, 'org');
  for (const [name, parent] of [['org'], ['team-b', 'org']]) {
    await expect.poll(async () => (await admin.post(`/tenants/${name}/adopt`, { parent })).status).toBe(200);
  }
  await admin.post('/namespaces/org/blueprints', { name: 'shared', spec: { shareWithDescendants: true } });
  await admin.post('/namespaces/org/blueprints', { name: 'kept', spec: {} });
  await expect.poll(() => offered(bob, '?namespace=team-b')).toEqual(['shared']);
  expect(await offered(alice)).not.toContain('shared');

  const from = (name) => ({ name, blueprint: { kind: 'Blueprint', name } });
  expect((await bob.post(cp('team-b'), from('kept'))).body.error.code).toBe('BlueprintNotFound');
  expect((await bob.post(cp('team-b'), from('shared'))).status).toBe(201);
  expect((await bob.call('PUT', '/namespaces/org/blueprints/shared', { spec: {} })).status).toBe(403);
  expect(refusal(await admin.delete('/namespaces/org/blueprints/shared'))).toEqual([409, 'InUse', 'name']);
});

describe('a blueprint in use', () => {
  const path = '/namespaces/team-a/blueprints/web';
  const lineagePath = `${cp('team-a', 'shop')}/blueprint`;
  const from = (variant, name = 'web') => ({ kind: 'Blueprint', name, variant });
  const specWith = (prod) => ({
    controlPlane: { className: 'starter' },
    variants: [{ name: 'dev' }, { name: 'prod', ...prod }],
    patches: [
      {
        name: 'tier',
        selector: { kind: 'ControlPlane', variants: ['prod*'] },
        jsonPatches: [{ op: 'add', path: '/metadata/labels/tier', value: '1' }],
      },
    ],
  });
  const pending = async () => (await alice.get(lineagePath)).body.blueprint.update;

  test('makes what its preview showed, with a claim and a Registration, as the user', async () => {
    const spec = specWith({ labels: { old: 'x' }, registration: { services: ['Controllers'] } });
    await alice.post('/namespaces/team-a/blueprints', { name: 'web', spec });
    const unknown = await alice.post(cp('team-a'), { name: 'shop', blueprint: from('qa') });
    expect([unknown.status, unknown.body.error.message]).toEqual([422, expect.stringContaining('dev, prod')]);

    const { body } = await alice.post('/name-previews', { namespace: 'team-a', name: 'shop', blueprint: from('prod') });
    expect(body.patches[0].diff.filter(({ sign }) => sign !== ' ')).toEqual([{ sign: '+', text: '    tier: "1"' }]);
    expect((await viewer.post(cp('team-a'), { name: 'shop', blueprint: from('prod') })).status).toBe(403);
    expect((await alice.post(cp('team-a'), { name: 'shop', blueprint: from('prod') })).status).toBe(201);
    const written = [await stored('team-a', 'shop'), await stored('team-a', 'shop-services', REGISTRATIONS)];
    expect(written).toMatchObject(parseAllDocuments(body.yaml).map((document) => document.toJS()));
    await expect.poll(async () => (await alice.get(cp('team-a', 'shop'))).body.holdsClaim).toBe(true);
    expect((await alice.get(lineagePath)).body.blueprint).toEqual({
      ...from('prod'),
      namespace: 'team-a',
      state: 'current',
    });
  });

  test('writes nothing when either object would break a guard', async () => {
    const variants = [
      { name: 'secret', registration: { kubeconfigSecretRef: { namespace: 'team-b', name: 's' } } },
      { name: 'class', className: 'missing' },
    ];
    await admin.post('/cluster-blueprints', { name: 'bad', spec: { variants } });
    for (const [variant, code] of [
      ['secret', 'CrossNamespaceSecretRef'],
      ['class', 'ClassNotFound'],
    ]) {
      const blueprint = { kind: 'ClusterBlueprint', name: 'bad', variant };
      expect((await alice.post(cp('team-a'), { name: 'bad', blueprint })).body.error.code).toBe(code);
    }
    const jsonPatches = [{ op: 'add', path: '/spec/virtual', value: { clusterPath: 'root' } }];
    const spec = { patches: [{ name: 'p', selector: { kind: 'ControlPlane' }, jsonPatches }] };
    await cluster.clientOf('alice').create(BLUEPRINTS, { metadata: { namespace: 'team-a', name: 'by-hand' }, spec });
    const create = () => alice.post(cp('team-a'), { name: 'bad', blueprint: from(undefined, 'by-hand') });
    await expect.poll(async () => (await create()).body.error.message).toContain('may not touch "/spec/virtual"');
    expect(await stored('team-a', 'bad')).toBeUndefined();
  });

  test('cannot lose its variant, or be deleted', async () => {
    expect(refusal(await put(alice, path, { spec: { variants: [{ name: 'dev' }] } }))).toEqual([
      409,
      'InUse',
      'spec.variants',
    ]);
    expect(refusal(await alice.delete(path))).toEqual([409, 'InUse', 'name']);
  });

  test('changes a control plane only when asked, and to Destroy only when that is confirmed', async () => {
    await alice.patch(cp('team-a', 'shop'), { labels: { mine: 'yes' } });
    await put(alice, path, { spec: specWith({ labels: { interim: 'x' } }) });
    const outdated = (await pending()).revision;
    await put(alice, path, {
      spec: specWith({ deletionPolicy: 'Destroy', registration: { services: ['Scheduler'] } }),
    });
    const { revision, diff, turnsToDestroy } = await pending();
    expect([
      turnsToDestroy,
      diff.filter(({ sign }) => sign !== ' ').map(({ sign, text }) => sign + text.trim()),
    ]).toEqual([true, ['-old: x', '+deletionPolicy: Destroy', '-- Controllers', '+- Scheduler']]);

    expect(refusal(await alice.post(lineagePath, { revision: outdated, confirmDestroy: true }))).toEqual([
      409,
      'Conflict',
      'revision',
    ]);
    expect(refusal(await alice.post(lineagePath, { revision }))).toEqual([
      409,
      'ConfirmationRequired',
      'confirmDestroy',
    ]);
    expect((await viewer.post(lineagePath, { revision, confirmDestroy: true })).status).toBe(403);
    expect((await stored('team-a', 'shop')).spec.deletionPolicy).toBeUndefined();

    expect((await alice.post(lineagePath, { revision, confirmDestroy: true })).body.blueprint.state).toBe('current');
    const { metadata, spec } = await stored('team-a', 'shop');
    expect([metadata.labels, spec.deletionPolicy]).toEqual([{ mine: 'yes', tier: '1' }, 'Destroy']);
    expect((await stored('team-a', 'shop-services', REGISTRATIONS)).spec.services).toEqual(['Scheduler']);
  });

  test('restores a missing Registration, removes one that it dropped, and lets go when detached', async () => {
    const update = async () =>
      (await alice.post(lineagePath, { revision: (await pending()).revision })).body.blueprint.state;
    await alice.delete(`${cp('team-a', 'shop')}/registrations/shop-services`);
    await expect.poll(pending).toBeDefined();
    expect(await update()).toBe('current');
    expect(await stored('team-a', 'shop-services', REGISTRATIONS)).toBeDefined();

    await put(alice, path, { spec: specWith({}) });
    expect(await update()).toBe('current');
    expect(await stored('team-a', 'shop-services', REGISTRATIONS)).toBeUndefined();
    expect((await alice.delete(lineagePath)).body).toEqual({ blueprint: null });
    expect((await alice.delete(path)).status).toBe(200);
  });
});

test('a class names only the users that the caller may read, asks before Destroy, and stays while in use', async () => {
  const usersFor = async (api) => (await api.get('/classes')).body.items.find(({ name }) => name === 'starter').users;
  expect(await usersFor(bob)).toEqual({ total: 1, items: [{ namespace: 'team-b', name: 'claims-gold' }] });
  expect((await usersFor(admin)).total).toBe(3);

  const destroy = { deletionPolicy: 'Destroy' };
  expect((await alice.patch('/classes/starter?dryRun=true', destroy)).status).toBe(403);
  expect((await admin.patch('/classes/starter?dryRun=true', destroy)).body.turnsToDestroy.count).toBe(3);
  for (const confirmDestroy of [undefined, 2])
    expect(refusal(await admin.patch('/classes/starter', { ...destroy, confirmDestroy }))).toEqual([
      409,
      'ConfirmationRequired',
      'confirmDestroy',
    ]);
  expect((await stored(undefined, 'starter', CLASSES)).spec).toEqual({});
  expect((await admin.patch('/classes/starter', { ...destroy, confirmDestroy: 3 })).status).toBe(200);
  expect((await admin.patch('/classes/starter', { deletionPolicy: null })).status).toBe(200);
  expect(refusal(await admin.delete('/classes/starter'))).toEqual([409, 'InUse', 'name']);

  expect((await admin.post('/classes', { name: 'spare', addons: ['dns'], auth: null })).status).toBe(201);
  expect((await stored(undefined, 'spare', CLASSES)).spec).toEqual({ addons: ['dns'] });
  expect((await admin.delete('/classes/spare')).status).toBe(200);
});

describe('import and export', () => {
  const KPLANE = 'apiVersion: controlplane.kplane.dev/v1alpha1';
  const manifest = (kind, metadata, spec) =>
    `${KPLANE}\nkind: ${kind}\nmetadata: ${metadata}\nspec:\n  ${spec.join('\n  ')}\n`;
  const send = async (api, documents, query = '') =>
    (await api.post(`/imports?${query}`, [documents].flat().join('---\n'))).body;
  const outcomes = ({ items }) =>
    items.map(({ outcome, error }) => (error ? `${error.code} at ${error.line}` : outcome));

  test("the kplane CLI's objects become a tenant's control plane, on a path of its own", async () => {
    const url = 'https://127.0.0.1:8443/clusters/cli/control-plane';
    const file = [
      manifest('ControlPlaneEndpoint', '{name: cli-endpoint}', [`endpoint: ${url}`, `externalEndpoint: ${url}`]),
      manifest('ControlPlane', '{name: cli}', ['classRef: {name: starter}', 'endpointRef: {name: cli-endpoint}']),
    ];
    expect(outcomes(await send(bob, file, 'namespace=team-b&dryRun=true'))).toEqual(['skipped', 'created']);
    expect(await stored('team-b', 'cli')).toBeUndefined();
    expect(outcomes(await send(bob, file, 'namespace=team-b'))).toEqual(['skipped', 'created']);
    await expect
      .poll(async () => (await bob.get(cp('team-b', 'cli'))).body)
      .toMatchObject({
        holdsClaim: true,
        endpoints: { external: { url: expect.stringMatching(/\/clusters\/team-b-cli-[0-9a-f]{8}\//) } },
      });
    expect(outcomes(await send(bob, file, 'namespace=team-b'))).toEqual(['skipped', 'unchanged']);
  });

  test('each object meets RBAC and the guards, and an error gives its line', async () => {
    const victim = (await stored('team-a', 'plain')).spec.virtual.clusterPath;
    const file = [
      manifest('ControlPlane', '{name: thief}', [`virtual: {clusterPath: ${victim}}`]),
      manifest('ControlPlane', '{name: plain, namespace: team-a}', ['deletionPolicy: Destroy']),
      manifest('ControlPlane', '{name: typo}', ['deletionPolicyy: Retain']),
      manifest('ControlPlane', '{name: cli}', [`virtual: {clusterPath: ${victim}}`]),
      manifest('ControlPlaneRegistration', '{name: spy}', [
        'controlPlaneRef: {name: cli}',
        'kubeconfigSecretRef: {namespace: team-a, name: s}',
      ]),
      manifest('ControlPlan', '{name: kind}', ['mode: Virtual']),
      'apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n',
      manifest('ControlPlane', '{name: fine}', ['mode: Virtual']),
      manifest('ControlPlane', '{name: fine}', ['mode: Virtual']),
    ];
    const expected = [
      'CustomClusterPath at 5',
      'Forbidden at 7',
      'Invalid at 17',
      'ClusterPathImmutable at 23',
      'CrossNamespaceSecretRef at 30',
      'UnknownType at 33',
      'Invalid at 39',
      'created',
      'Invalid at 50',
    ];
    for (const query of ['dryRun=true&', ''])
      expect(outcomes(await send(bob, file, `${query}namespace=team-b`))).toEqual(expected);
    expect([await stored('team-b', 'thief'), await stored('team-b', 'typo')]).toEqual([undefined, undefined]);
    expect((await bob.post('/imports', 'a: 1\nb: [')).body.error).toMatchObject({ code: 'Invalid', line: 2 });
    expect((await bob.post('/imports', `a: ${'x'.repeat(1_000_000)}`)).status).toBe(413);
  });

  test('objects in one file meet each other, in any order, and a turn to Destroy needs confirming', async () => {
    const twin = (name) =>
      manifest('ControlPlane', `{name: ${name}}`, ['classRef: {name: fresh}', 'virtual: {clusterPath: chosen}']);
    const fresh = (policy) => manifest('ControlPlaneClass', '{name: fresh}', [`deletionPolicy: ${policy}`]);
    for (const query of ['dryRun=true&', ''])
      expect(
        outcomes(await send(admin, [twin('one'), twin('two'), fresh('Retain')], `${query}namespace=team-a`)),
      ).toEqual(['created', 'ClusterPathShared at 13', 'created']);

    expect((await send(admin, fresh('Destroy'), 'dryRun=true')).turnsToDestroy).toBe(1);
    expect(outcomes(await send(admin, fresh('Destroy')))).toEqual(['ConfirmationRequired at 5']);
    expect(outcomes(await send(admin, fresh('Destroy'), 'confirmDestroy=1'))).toEqual(['updated']);
  });

  test("an export and kubectl's own output import again, and bring back what was deleted", async () => {
    await alice.post(`${cp('team-a', 'golden')}/registrations`, { name: 'extra', services: ['Scheduler'] });
    const exportOf = async (api, query) => (await api.get(`/export?${query}`)).text;
    await expect.poll(() => exportOf(alice, 'namespace=team-a&name=golden')).toContain('name: extra');
    const golden = await exportOf(alice, 'namespace=team-a&name=golden');
    expect(golden).not.toMatch(/uid|resourceVersion|status|creationTimestamp|ControlPlaneEndpoint/);
    expect((await bob.get('/export?namespace=team-a')).status).toBe(403);
    expect((await bob.get('/export')).status).toBe(403);

    const kubeconfig = readFileSync(cluster.kubeconfigs.admin, 'utf8');
    const listed = await kubectl(kubeconfig, [
      'get',
      'controlplanes,controlplaneregistrations,blueprints',
      '-A',
      '-o',
      'yaml',
    ]);
    for (const [api, file] of [
      [alice, await exportOf(alice, 'namespace=team-a')],
      [admin, await exportOf(admin, '')],
      [admin, listed.output],
    ])
      expect(new Set(outcomes(await send(api, file)))).toEqual(new Set(['unchanged']));

    await alice.delete(`${cp('team-a', 'golden')}/registrations/extra`);
    await alice.delete(cp('team-a', 'golden'));
    await expect.poll(async () => (await alice.get(cp('team-a', 'golden'))).status).toBe(404);
    expect(outcomes(await send(alice, golden))).toEqual(['created', 'created']);
    expect(await exportOf(alice, 'namespace=team-a&name=golden')).toBe(golden);
  });

  test("a blueprint's Registration gets its owner back, and no other gets one", async () => {
    const registration = (name, annotations) =>
      manifest('ControlPlaneRegistration', `{name: ${name}, annotations: {${annotations}}}`, [
        'controlPlaneRef: {name: back}',
      ]);
    const file = [
      registration('back-services', 'planedeck.dev/from-blueprint: "true"'),
      registration('by-hand', ''),
      manifest('ControlPlane', '{name: back}', ['mode: Virtual']),
    ];
    expect(outcomes(await send(alice, file, 'namespace=team-a'))).toEqual(Array(3).fill('created'));
    const ownersOf = async (name) => (await stored('team-a', name, REGISTRATIONS)).metadata.ownerReferences;
    const { uid } = (await stored('team-a', 'back')).metadata;
    expect([await ownersOf('back-services'), await ownersOf('by-hand')]).toMatchObject([[{ uid }], undefined]);
  });
});

test('narrowing a selector says who loses the blueprint, and does not call their control planes out of date', async () => {
  const controlPlane = { labels: { size: 'small' } };
  await admin.post('/cluster-blueprints', { name: 'narrowed', spec: { controlPlane } });
  const blueprint = { kind: 'ClusterBlueprint', name: 'narrowed' };
  expect((await alice.post(cp('team-a'), { name: 'stays', blueprint })).status).toBe(201);
  expect((await bob.post(cp('team-b'), { name: 'loses', blueprint })).status).toBe(201);

  const spec = { controlPlane: { labels: { size: 'large' } }, namespaceSelector: { matchLabels: { tier: 'gold' } } };
  const { plan, users } = (await put(admin, '/cluster-blueprints/narrowed?dryRun=true', { spec })).body;
  expect(users.outOfDate).toBe(1);
  expect(plan.effects.filter(({ note }) => note)).toMatchObject([
    { type: 'access-lost', access: 'the blueprint narrowed', names: ['team-b'] },
  ]);
  expect(plan.effects.flatMap(({ names }) => names)).not.toContain('team-a');
});
