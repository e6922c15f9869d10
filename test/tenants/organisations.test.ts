import { expect, test } from 'vitest';
import { bindRole } from '@/lib/install/roles';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS, typeMeta } from '@/lib/kube/resources';
import { recordsOf } from '@/lib/state';
import { ORGANISATIONS } from '@/lib/tenants/organisation';
import { TENANTS_FORMAT } from '@/lib/tenants/record';
import { cp, refusal } from '../support/api';
import { addTenant } from '../support/kube';
import {
  admin,
  adopt,
  olga,
  asUser,
  can,
  cluster,
  effectsOf,
  full,
  kube,
  limitIn,
  made,
  names,
  plain,
  remove,
  storedTree,
  user,
  useWorld,
} from './world';

/* Organisation objects, applied with the real kubectl. */

useWorld();

/** The replica that runs once the first two have been stopped. */
let fresh;

const member = (name, role) => ({ ...user(name), role });
const organisation = (name, spec, metadata = {}) => ({
  ...typeMeta(ORGANISATIONS),
  metadata: { name, ...metadata },
  spec,
});
const fileOf = (objects) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects });
const apply = (objects, who = 'admin') => asUser(who, ['apply', '--server-side', '-f', '-'], fileOf(objects));

/** Resolves to the Ready condition once the leader has had its say on the latest generation. */
async function verdictOn(name) {
  let ready;
  await expect
    .poll(async () => {
      const { metadata, status } = await kube.get(ORGANISATIONS, { name });
      ready = status?.conditions.find(({ type }) => type === 'Ready');
      return ready?.observedGeneration === metadata.generation && ready.reason !== 'Progressing';
    })
    .toBe(true);
  return ready;
}

async function applied(object) {
  expect(await apply([object])).toMatchObject({ ok: true });
  return verdictOn(object.metadata.name);
}

const READY = { status: 'True' };
const refusedWith = (text) => ({ status: 'False', message: expect.stringContaining(text) });
const shop = {
  quota: 10,
  displayName: 'The Shop',
  contact: '#shop',
  costCentre: 'CC-1',
  members: [member('alice', 'owner'), member('bob', 'editor')],
  projects: [
    { name: 'shop-web-eu', parent: 'shop-web', quota: 1 },
    { name: 'shop-web', quota: 4, members: [member('eddy', 'editor')] },
  ],
};
const byArgo = {
  labels: { 'app.kubernetes.io/instance': 'teams' },
  annotations: { 'argocd.argoproj.io/tracking-id': 'teams:planedeck.dev/Organisation:/shop' },
};

test('an Organisation from Argo CD makes its projects, quotas and details, and its members are inherited', async () => {
  expect(await applied(organisation('shop', shop, byArgo))).toMatchObject(READY);
  expect(await Promise.all(['shop', 'shop-web', 'shop-web-eu'].map(limitIn))).toEqual([6, 3, 1]);
  for (const name of ['alice', 'bob', 'eddy']) await expect.poll(() => can(name, 'create', 'shop-web-eu')).toBe(true);
  expect(await can('eddy', 'list', 'shop')).toBe(false);
  expect((await admin.get('/tenants/shop')).body).toMatchObject({
    displayName: 'The Shop',
    contact: '#shop',
    declaredBy: { name: 'shop' },
  });
  expect((await admin.get('/tenants/shop-web')).body.inherited).toEqual({ contact: '#shop', costCentre: 'CC-1' });
});

test('what it declares is read-only, and owners still add projects and members of their own', async () => {
  const alice = full.as('alice');
  for (const reply of [
    await admin.patch('/tenants/shop', { quota: 99 }),
    await alice.patch('/tenants/shop-web', { quota: 5 }),
    await alice.patch('/tenants/shop/details', { contact: 'me' }),
    await alice.delete('/tenants/shop-web-eu'),
    await adopt(alice, 'shop-web-eu', { parent: 'shop' }),
    await remove(alice, 'shop', 'bob'),
  ])
    expect([reply.status >= 400, reply.body.error?.message]).toEqual([
      true,
      expect.stringContaining('Organisation shop'),
    ]);

  await made(alice, { name: 'shop-lab', parent: 'shop', quota: 1 });
  expect((await alice.post('/tenants/shop/members', member('vera', 'viewer'))).status).toBe(201);
  expect(await applied(organisation('shop', { ...shop, members: [member('alice', 'owner')] }))).toMatchObject(READY);
  await expect.poll(() => can('bob', 'list', 'shop-web-eu')).toBe(false);
  expect([await can('vera', 'list', 'shop-web-eu'), await limitIn('shop-lab')]).toEqual([true, 1]);
});

test('its list of classes reaches every project, is read-only, is exported, and goes with the field', async () => {
  const spec = { ...shop, members: [member('alice', 'owner')] };
  const effectiveIn = async (name) => (await admin.get(`/tenants/${name}`)).body.allowedClasses.effective;
  expect(await applied(organisation('shop', { ...spec, allowedClasses: ['starter'] }))).toMatchObject(READY);
  await expect.poll(() => effectiveIn('shop-lab')).toEqual(['starter']);
  expect((await admin.call('PUT', '/tenants/shop/allowed-classes', { classes: null })).status).toBe(409);
  expect((await admin.get('/organisations.yaml')).text).toMatch(/allowedClasses:\s+- starter/);
  expect(await applied(organisation('shop', spec))).toMatchObject(READY);
  await expect.poll(() => effectiveIn('shop-lab')).toBeNull();
});

test('an owner, who has rights on tenants.planedeck.dev, cannot write or read one', async () => {
  for (const name of ['shop', 'mine'])
    expect((await apply([organisation(name, { quota: 100_000 })], 'alice')).output).toContain('forbidden');
  expect((await asUser('alice', ['get', 'organisations'])).output).toContain('forbidden');
  const { body } = await full.as('alice').post('/imports', organisation('mine', { quota: 100_000 }));
  expect(body.items).toMatchObject([{ outcome: 'refused', error: { code: 'Forbidden' } }]);
});

test("it takes over a namespace only where it asks to, and never another organisation's", async () => {
  await addTenant(kube, 'old', { fay: 'editor' });
  const members = [member('stranger', 'owner')];
  expect(await applied(organisation('old', { members }))).toMatchObject(refusedWith('adopt: true'));
  expect(await applied(organisation('acme', { members }))).toMatchObject(refusedWith('adopt: true'));
  expect(await applied(organisation('pay', { members, adopt: true }))).toMatchObject(
    refusedWith('belongs to the organisation acme'),
  );
  expect(await applied(organisation('thief', { members, adopt: true, projects: [{ name: 'search' }] }))).toMatchObject(
    refusedWith('belongs to the organisation acme'),
  );
  expect(await applied(organisation('kube-system', { members, adopt: true }))).toMatchObject(refusedWith('reserved'));
  for (const name of ['old', 'acme', 'pay', 'search', 'kube-system'])
    expect(await can('stranger', 'list', name), name).toBe(false);
  await asUser('admin', ['delete', 'organisations', 'acme', 'pay', 'thief', 'kube-system']);

  expect(await applied(organisation('old', { members, adopt: true, quota: 2 }))).toMatchObject(READY);
  await expect.poll(() => can('stranger', 'create', 'old')).toBe(true);
  expect([await can('fay', 'create', 'old'), await limitIn('old')]).toEqual([true, 2]);
});

test('a member who had the role before it was declared loses it when Git removes them', async () => {
  await addTenant(kube, 'earlier');
  const binding = bindRole('planedeck-editor', user('eddy'), 'earlier');
  await kube.create(ROLE_BINDINGS, { ...binding, subjects: [user('eddy'), user('bob')] });
  const roles = async () =>
    (await admin.get('/tenants/earlier/members')).body.items.map(({ name, role }) => `${name} ${role}`);

  expect(await applied(organisation('earlier', { adopt: true, members: [member('eddy', 'editor')] }))).toMatchObject(
    READY,
  );
  expect(await roles()).toEqual(['bob editor', 'eddy editor']);
  expect(await applied(organisation('earlier', { adopt: true }))).toMatchObject(READY);
  expect(await roles()).toEqual(['bob editor']);
});

test('one that is refused whole is named on the list of tenants, to platform admins alone', async () => {
  await applied(organisation('too-small', { quota: 1, projects: [{ name: 'too-big', quota: 2 }] }));
  const stalled = async (api) => (await api.get('/tenants')).body.stalled;
  await expect
    .poll(() => stalled(admin))
    .toContainEqual({ name: 'too-small', message: expect.stringContaining('its projects ask for 2') });
  expect(await stalled(olga)).toEqual([]);
  await kube.delete(ORGANISATIONS, { name: 'too-small' });
});

test('quota moves between projects in one change, and one that does not fit says so', async () => {
  const withShares = (a, b) =>
    organisation('swap', {
      quota: 5,
      projects: [
        { name: 'swap-a', quota: a },
        { name: 'swap-b', quota: b },
      ],
    });
  expect(await applied(withShares(1, 4))).toMatchObject(READY);
  expect(await applied(withShares(4, 1))).toMatchObject(READY);
  expect(await applied(withShares(4, 2))).toMatchObject(refusedWith('its projects ask for 6'));
  expect([await limitIn('swap-a'), await limitIn('swap-b')]).toEqual([4, 1]);
  expect((await admin.get('/tenants/swap')).body.declaredBy.fault).toContain('ask for 6');
});

test('a project moves with its quota, and changes places with its parent', async () => {
  const store = (...projects) =>
    organisation('store', {
      quota: 4,
      projects: projects.map(([name, quota, parent]) => ({ name, quota, parent })),
    });
  const limits = () => Promise.all(['store', 'store-a', 'store-b', 'store-mail'].map(limitIn));
  const parentOf = async (name) => (await storedTree('store')).get(name).parent;

  expect(await applied(store(['store-a', 3], ['store-b', 1], ['store-mail', 3, 'store-a']))).toMatchObject(READY);
  expect(await applied(store(['store-a', 1], ['store-b', 3], ['store-mail', 3, 'store-b']))).toMatchObject(READY);
  expect([await limits(), await parentOf('store-mail')]).toEqual([[0, 1, 0, 3], 'store-b']);
  expect(await applied(store(['store-a', 1], ['store-mail', 3], ['store-b', 2, 'store-mail']))).toMatchObject(READY);
  expect([await limits(), await parentOf('store-b')]).toEqual([[0, 1, 2, 1], 'store-mail']);
});

test("a full quota names the parent's contact", async () => {
  expect((await admin.post(cp('shop-web-eu'), { name: 'dev' })).status).toBe(201);
  await expect
    .poll(async () => (await full.as('eddy').post(cp('shop-web-eu'), { name: 'more' })).body.error?.message)
    .toContain('#shop');
});

test('removing a project or the object deletes no namespace and no control plane', async () => {
  expect(await applied(organisation('shop', { ...shop, projects: [] }))).toMatchObject(READY);
  await kube.delete(ORGANISATIONS, { name: 'shop' });
  await expect.poll(async () => (await admin.get('/tenants/shop')).body.declaredBy).toBeUndefined();
  expect((await full.as('alice').patch('/tenants/shop/details', { contact: 'me' })).status).toBe(200);
  expect((await kube.get(NAMESPACES, { name: 'shop-web-eu' })).metadata.deletionTimestamp).toBeUndefined();
  expect([(await full.as('alice').get(cp('shop-web-eu', 'dev'))).status, await limitIn('shop-web-eu')]).toEqual([
    200, 1,
  ]);
});

test('a spreadsheet of teams is previewed, imported, and then unchanged', async () => {
  const table =
    'Team;Project;Quota;Owners;Cost centre\r\nlabs;;3;fay;CC-9\r\nlabs;labs-ml;1;;\r\nrival;;;;\r\nrival;pay;;;\r\n';
  const outcomes = async (query) => (await admin.post(`/imports${query}`, table)).body.items;
  expect(await outcomes('?dryRun=true')).toMatchObject([
    { name: 'labs', outcome: 'created', notes: ['It makes 2 namespaces: labs, labs-ml.'] },
    { name: 'rival', outcome: 'refused', error: { line: 5 } },
  ]);
  expect(await kube.get(ORGANISATIONS, { name: 'labs' })).toBeUndefined();
  await outcomes('');
  expect(await verdictOn('labs')).toMatchObject(READY);
  expect([(await outcomes(''))[0].outcome, await limitIn('labs')]).toEqual(['unchanged', 2]);
});

const check = async (file) => (await admin.post('/imports?dryRun=true', file)).body;
const confirm = (file, { plan }) => admin.post(`/imports?confirm=${plan.confirmation}`, file);

test('a row takes over what a deleted Organisation left only with adopt, and keeps what it has no column for', async () => {
  await kube.delete(ORGANISATIONS, { name: 'labs' });
  expect((await check('team,owners\nlabs,gail\n')).items[0].error.message).toContain('in a column "adopt"');
  expect(effectsOf((await check('team,owners,adopt,cost centre\nlabs,fay,yes,\n')).plan)).toEqual([
    'erased cost centre labs',
    'taken-over labs',
  ]);

  const table = 'team,owners,adopt\nlabs,gail,yes\n';
  const checked = await check(table);
  expect(effectsOf(checked.plan)).toEqual([
    'taken-over labs',
    'access-gained gail the role owner labs,labs-ml',
    'access-lost fay the role owner labs,labs-ml',
  ]);
  expect((await confirm(table, checked)).body.items).toMatchObject([{ outcome: 'created' }]);
  expect(await verdictOn('labs')).toMatchObject(READY);
  expect((await admin.get('/tenants/labs')).body).toMatchObject({ costCentre: 'CC-9', quota: 3 });
  expect((await check(table)).items).toMatchObject([{ outcome: 'unchanged' }]);
});

test('a file whose effects have grown since its check changes nothing at all', async () => {
  const table = 'team,owners\nfirst,fay\nlabs,gail;vera\n';
  const checked = await check(table);
  await made(admin, { name: 'labs-new', parent: 'labs', quota: 0 });
  const { error } = (await confirm(table, checked)).body;
  expect([error.code, effectsOf(error.plan).at(-1)]).toEqual([
    'PlanChanged',
    'access-gained vera the role owner labs,labs-ml,labs-new',
  ]);
  expect(await kube.get(ORGANISATIONS, { name: 'first' })).toBeUndefined();
});

test('quotas that would stall the Organisation are refused on their line, by a check and by an apply', async () => {
  const tables = {
    'shop-web-eu needs a quota of at least 1, not 0':
      'team,project,quota,adopt\nshop,,10,yes\nshop,shop-web,4,\nshop,shop-web-eu,0,\n',
    'shop can spare 5 of its quota of 10, not 6':
      'team,project,quota,adopt\nshop,,10,yes\nshop,shop-web,4,\nshop,shop-new,6,\n',
  };
  for (const [message, table] of Object.entries(tables))
    for (const query of ['?dryRun=true', ''])
      expect((await admin.post(`/imports${query}`, table)).body.items).toMatchObject([
        { outcome: 'refused', error: { code: 'QuotaExceeded', line: 4, message: expect.stringContaining(message) } },
      ]);
});

test('applying an export does not spread a role that holds in its own namespace only', async () => {
  const marks = { eddy: { 'meta.helm.sh/release-name': 'x' }, bob: { 'propagate.hnc.x-k8s.io/none': 'true' } };
  for (const [name, annotations] of Object.entries(marks)) {
    const { metadata, ...binding } = bindRole('planedeck-owner', user(name), 'acme');
    await kube.create(ROLE_BINDINGS, { ...binding, metadata: { ...metadata, annotations } });
  }
  const exported = async () => (await admin.get('/organisations.yaml')).text;
  await expect.poll(exported).toContain('# In acme, the user bob is owner through the RoleBinding');
  const file = await exported();
  const checked = await check(file);
  expect(new Set(checked.plan.effects.map(({ type }) => type))).toEqual(new Set(['taken-over']));
  expect((await confirm(file, checked)).body.items.filter(({ error }) => error)).toEqual([]);
  expect(await verdictOn('acme')).toMatchObject(READY);
  for (const name of Object.keys(marks)) {
    expect([await can(name, 'create', 'acme'), await can(name, 'list', 'pay')]).toEqual([true, false]);
    await kube.delete(ROLE_BINDINGS, bindRole('planedeck-owner', user(name), 'acme').metadata);
  }
  await expect.poll(exported).not.toContain('# In acme');
});

test('the export rebuilds the tree where there is none', async () => {
  const exported = (await admin.get('/organisations.yaml')).text;
  const tenants = await names(admin);
  expect(refusal(await full.as('olga').get('/organisations.yaml'))[0]).toBe(403);

  await Promise.all([plain.stop(), full.stop()]);
  await asUser('admin', ['delete', 'organisations', '--all']);
  for (const { metadata } of (await kube.list(CONFIG_MAPS, recordsOf(TENANTS_FORMAT))).items)
    await kube.delete(CONFIG_MAPS, metadata);
  expect(await asUser('admin', ['delete', 'namespaces', ...tenants])).toMatchObject({ ok: true });

  fresh = await cluster.app();
  expect(await asUser('admin', ['apply', '--server-side', '-f', '-'], exported)).toMatchObject({ ok: true });
  for (const { metadata } of (await kube.list(ORGANISATIONS)).items)
    expect(await verdictOn(metadata.name)).toMatchObject(READY);
  expect([(await fresh.as('admin').get('/organisations.yaml')).text, await names(fresh.as('admin'))]).toEqual([
    exported,
    tenants,
  ]);
  await expect.poll(() => can('olga', 'create', 'pay-eu')).toBe(true);
});

test('sixty organisations all become ready, and a second apply changes nothing', async () => {
  const teams = Array.from({ length: 60 }, (_, at) =>
    organisation(
      `team-${at}`,
      {
        quota: 5,
        members: [{ kind: 'Group', name: `team-${at}`, role: 'owner' }],
        projects: [{ name: `team-${at}-ci`, quota: 2 }],
      },
      { labels: { wave: '1' } },
    ),
  );
  expect(await apply(teams)).toMatchObject({ ok: true });
  expect(
    await asUser('admin', 'wait organisations -l wave=1 --for=condition=Ready --timeout=170s'.split(' ')),
  ).toMatchObject({ ok: true });
  expect(await asUser('admin', ['diff', '--server-side', '-f', '-'], fileOf(teams))).toEqual({ ok: true, output: '' });

  const versions = async () => (await kube.list(ORGANISATIONS)).items.map(({ metadata }) => metadata.resourceVersion);
  const before = await versions();
  await apply(teams);
  expect([await versions(), await limitIn('team-59'), await limitIn('team-59-ci')]).toEqual([before, 3, 2]);
});

test('an owner who is removed while 1,000 projects are being made loses the role first, and never has it in one', async () => {
  const [staying, leaving] = [member('alice', 'owner'), member('bob', 'owner')];
  const old = { name: 'big-old' };
  expect(await applied(organisation('big', { members: [staying, leaving], projects: [old] }))).toMatchObject(READY);
  await expect.poll(() => can('bob', 'create', 'big-old')).toBe(true);

  const { bindings, namespaces } = fresh.services.tenants.watch.forest;
  const givenIn = new Set();
  bindings.subscribe(
    (next) => next?.subjects?.some(({ name }) => name === 'bob') && givenIn.add(next.metadata.namespace),
  );
  const projects = [old, ...Array.from({ length: 1000 }, (_, at) => ({ name: `big-${at}` }))];
  await kube.patch(ORGANISATIONS, { name: 'big' }, { spec: { projects } });
  await expect.poll(() => namespaces.get({ name: 'big-0' }), { interval: 5 }).toBeDefined();
  await kube.patch(ORGANISATIONS, { name: 'big' }, { spec: { members: [staying] } });

  await expect
    .poll(async () => [await can('bob', 'list', 'big'), await can('bob', 'list', 'big-old')])
    .toEqual([false, false]);
  expect(await can('alice', 'create', 'big-999')).toBe(false);
  await expect.poll(() => can('alice', 'create', 'big-999'), { timeout: 150_000 }).toBe(true);
  expect(await verdictOn('big')).toMatchObject(READY);
  expect([...givenIn].sort()).toEqual(['big', 'big-old']);
});
