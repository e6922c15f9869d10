import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { ROLE_BINDINGS, ROLES } from '@/lib/kube/resources';
import { CLASSES, CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { waitUntil } from '@/server/process/timing';
import { cp, refusal } from './support/api';
import { runCli } from './support/cli';
import { disappears, gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { addTenant } from './support/kube';
import { borrowCluster } from './support/shared';

/* What a create asks for. This installation runs no controllers, and has no operator or garbage collector. */

const BOTH = ['Controllers', 'Scheduler'];
const blueprint = { kind: 'Blueprint', name: 'web' };
let cluster, app, editor, limited;

const at = (name) => ({ namespace: 'team', name });
async function askedFor(name) {
  const { items } = await cluster.admin.list(REGISTRATIONS, { namespace: 'team' });
  return items.filter(({ spec }) => spec.controlPlaneRef.name === name).map(({ spec }) => spec.services);
}
const planedeck = (user, line) =>
  runCli([...line.split(' '), '-n', 'team', '--server', app.url, '--token', cluster.tokens[user]]);

beforeAll(async () => {
  cluster = await borrowCluster(installAll);
  await addTenant(cluster.admin, 'team', { alice: 'editor', bob: 'viewer' });
  const rules = [{ apiGroups: [CONTROL_PLANES.group], resources: [CONTROL_PLANES.plural], verbs: ['create'] }];
  await cluster.admin.create(ROLES, { metadata: at('creator'), rules });
  await cluster.admin.create(ROLE_BINDINGS, {
    metadata: at('creator'),
    roleRef: { apiGroup: ROLES.group, kind: 'Role', name: 'creator' },
    subjects: [{ kind: 'User', name: 'bob' }],
  });
  app = await cluster.app();
  [editor, limited] = ['alice', 'bob'].map(app.as);
  await Promise.all([gainsAccess(editor, 'team'), gainsAccess(limited, 'team')]);
  const spec = { controlPlane: { registration: { services: ['Controllers', 'Workloads'] } } };
  await waitUntil(
    'blueprints',
    async () => (await editor.post('/namespaces/team/blueprints', { name: 'web', spec })).status === 201,
  );
});
afterAll(() => cluster?.stop());

test('a create writes the Registration that its preview showed, and Bring back gives it its owner again', async () => {
  const body = { name: 'shop', controllers: true };
  const { yaml } = (await editor.post('/name-previews', { ...body, namespace: 'team' })).body;
  expect((await editor.post(cp('team'), body)).status).toBe(201);
  const stored = () =>
    Promise.all([
      cluster.admin.get(CONTROL_PLANES, at('shop')),
      cluster.admin.get(REGISTRATIONS, at('shop-controllers')),
    ]);
  const first = await stored();
  expect(first).toMatchObject(parseAllDocuments(yaml).map((document) => document.toJS()));
  expect(first[1]).toMatchObject({
    metadata: { ownerReferences: [{ uid: first[0].metadata.uid }] },
    spec: { services: BOTH },
  });

  await editor.delete(cp('team', 'shop'));
  await disappears(editor, 'team', 'shop');
  const deleted = async () => (await editor.get('/deleted-control-planes?name=shop')).body.items;
  await expect.poll(deleted).toMatchObject([{ data: 'retained' }]);
  await editor.post(`/namespaces/team/deleted-control-planes/${(await deleted())[0].id}/bring-back`);
  const [again, registration] = await stored();
  expect(again.metadata.uid).not.toBe(first[0].metadata.uid);
  expect(registration.metadata.ownerReferences).toMatchObject([{ uid: again.metadata.uid }]);
});

test.each([
  ['plain', {}, []],
  ['as-given', { blueprint }, [['Controllers', 'Workloads']]],
  ['with', { blueprint, controllers: true }, [['Controllers', 'Workloads', 'Scheduler']]],
  ['without', { blueprint, controllers: false }, [['Workloads']]],
])('%s, made with %j, asks for %j and is not out of date', async (name, body, services) => {
  expect((await editor.post(cp('team'), { name, ...body })).status).toBe(201);
  expect(await askedFor(name)).toEqual(services);
  expect((await editor.get(`${cp('team', name)}/blueprint`)).body.blueprint?.state ?? 'current').toBe('current');
});

test('a service that nothing provides says so, although kplane calls its Registration ready', async () => {
  const path = `/apis/${REGISTRATIONS.group}/${REGISTRATIONS.version}/namespaces/team/${REGISTRATIONS.plural}/with-services/status`;
  const body = { ...(await cluster.admin.get(REGISTRATIONS, at('with-services'))), status: { ready: true } };
  await cluster.admin.request({ method: 'PUT', path, body });
  const off = (service) => ({ service, state: 'Off', provided: false, reason: expect.any(String) });
  await expect
    .poll(async () => (await editor.get(`${cp('team', 'with')}/registrations`)).body.items)
    .toMatchObject([{ ready: true, serviceStates: ['Controllers', 'Workloads', 'Scheduler'].map(off) }]);
});

test('a Registration that someone wrote is used if it asks for controllers, and is never replaced', async () => {
  for (const [name, target] of [
    ['written', 'served'],
    ['taken-controllers', 'shop'],
  ])
    await cluster.admin.create(REGISTRATIONS, {
      metadata: at(name),
      spec: { controlPlaneRef: { name: target }, services: ['Controllers'] },
    });
  await expect.poll(async () => (await editor.get(`${cp('team', 'shop')}/registrations`)).body.items).toHaveLength(2);
  await editor.post(cp('team'), { name: 'served', controllers: true });
  expect(await askedFor('served')).toEqual([['Controllers']]);
  const refused = await editor.post(cp('team'), { name: 'taken', controllers: true });
  expect(refusal(refused)).toEqual([409, 'AlreadyExists', 'controllers']);
  expect(await cluster.admin.get(CONTROL_PLANES, at('taken'))).toBeUndefined();
});

test('whoever may not create Registrations is told before anything is written, and the CLI goes on without', async () => {
  const body = { name: 'bare', controllers: true };
  const { problems } = (await limited.post('/name-previews', { ...body, namespace: 'team' })).body;
  expect(problems).toMatchObject([{ code: 'Forbidden', field: 'controllers', blocking: true }]);
  expect(refusal(await limited.post(cp('team'), body))).toEqual([403, 'Forbidden', 'controllers']);
  expect(await cluster.admin.get(CONTROL_PLANES, at('bare'))).toBeUndefined();

  const { code, stderr } = await planedeck('bob', 'create bare');
  expect([code, stderr, await askedFor('bare')]).toEqual([0, expect.stringContaining('gets no controllers'), []]);
});

test('the CLI asks for controllers unless told not to, and never passes over their absence', async () => {
  await Promise.all([
    planedeck('alice', 'create usual'),
    planedeck('alice', 'create lean --no-controllers --blueprint web'),
  ]);
  expect([await askedFor('usual'), await askedFor('lean')]).toEqual([[BOTH], [['Workloads']]]);
  // As a run that was cut off between its two writes would have left it.
  const repeated = await planedeck('alice', 'create plain');
  expect([repeated.code, repeated.stderr]).toEqual([0, expect.stringContaining('controllers of team/plain are Off')]);
  const refused = await planedeck('admin', 'controllers plain --start');
  expect([refused.code, refused.stderr]).toEqual([5, expect.stringContaining('--controllers-url')]);
});

test("a class's time until sleep is kept in its annotation", async () => {
  const admin = app.as('admin');
  await admin.post('/classes', { name: 'sleepy' });
  for (const [sleepAfter, text] of [
    [7200, '2h'],
    ['never', 'never'],
    [null, undefined],
  ]) {
    await admin.patch('/classes/sleepy', { sleepAfter });
    const { metadata } = await cluster.admin.get(CLASSES, { name: 'sleepy' });
    const listed = (await admin.get('/classes')).body.items.find(({ name }) => name === 'sleepy');
    expect([metadata.annotations?.['planedeck.dev/sleep-after'], listed.sleepAfter ?? null]).toEqual([
      text,
      sleepAfter,
    ]);
  }
});
