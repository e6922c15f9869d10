import { beforeAll, expect, test } from 'vitest';
import { NAMESPACES } from '@/lib/kube/resources';
import { cp, refusal } from '../support/api';
import { admin, can, cluster, full, kube, limitIn, made, remove, user, useWorld } from './world';

useWorld();

let replicas;
const as = (name) => replicas[0].as(name);
const denial = async (api) => (await api.get('/tenants')).body.denied.createOrganisation;

beforeAll(async () => {
  const flags = '--self-service-group system:authenticated --self-service-quota 2 --help-url https://help.example.com';
  replicas = await Promise.all([1, 2].map(() => cluster.app(flags.split(' '))));
});

test('without the flag, or outside the group, nobody can', async () => {
  const elsewhere = await cluster.app(['--self-service-group', 'engineering']);
  for (const replica of [full, elsewhere])
    expect((await replica.as('alice').post('/tenants', { name: 'mine' })).status).toBe(403);
});

test('a newcomer chooses neither the quota, nor the owner, nor a name that is taken, and a refusal uses nothing up', async () => {
  const attempt = async (body) => refusal(await as('alice').post('/tenants', { name: 'mine', ...body }));
  for (const quota of [3, null]) expect(await attempt({ quota })).toEqual([403, 'Forbidden', 'quota']);
  expect(await attempt({ owner: user('bob') })).toEqual([403, 'Forbidden', 'owner']);
  expect(await attempt({ name: 'acme' })).toEqual([409, 'AlreadyExists', 'name']);
  expect((await attempt({ parent: 'acme' }))[0]).toBe(403);
  expect((await as('alice').post('/tenants?dryRun=true', { name: 'mine' })).body.quota).toBe(2);
  expect(await denial(as('alice'))).toBeNull();
});

test('they own it at once, and cannot raise its quota', async () => {
  await made(as('alice'), { name: 'mine' });
  expect((await as('alice').post(cp('mine'), { name: 'dev' })).status).toBe(201);
  expect([(await as('alice').patch('/tenants/mine', { quota: 100 })).status, await limitIn('mine')]).toEqual([403, 2]);
  await as('alice').post(cp('mine'), { name: 'second' });
  await expect
    .poll(async () => (await as('alice').post(cp('mine'), { name: 'third' })).body.error?.message)
    .toContain('https://help.example.com');
});

test('giving it away earns no other', async () => {
  await as('alice').post('/tenants/mine/members', { ...user('eddy'), role: 'owner' });
  expect((await remove(admin, 'mine', 'alice')).status).toBe(200);
  await expect.poll(() => can('alice', 'list', 'mine')).toBe(false);
  expect(refusal(await as('alice').post('/tenants', { name: 'another' }))[1]).toBe('QuotaExceeded');
  expect(await denial(as('alice'))).toContain('You have made the organisation mine');
});

test('simultaneous requests on two replicas give one, and deleting it makes room for another', async () => {
  const replies = await Promise.all(
    [0, 1, 2, 3, 4, 5].map((at) => replicas[at % 2].as('bob').post('/tenants', { name: `bob-${at}` })),
  );
  const won = replies.filter(({ status }) => status === 201).map(({ body }) => body.name);
  const namespaces = (await kube.list(NAMESPACES)).items.map(({ metadata }) => metadata.name);
  expect([won.length, namespaces.filter((name) => name.startsWith('bob-'))]).toEqual([1, won]);

  await admin.call('PUT', `/tenants/${won[0]}/allowed-classes`, { classes: [] });
  await expect.poll(async () => (await as('bob').delete(`/tenants/${won[0]}`)).status).toBe(200);
  await expect.poll(() => denial(as('bob'))).toBeNull();
  await made(as('bob'), { name: 'bob-again' });
  // Starting afresh sheds no list of classes.
  expect((await as('bob').get('/tenants/bob-again')).body.allowedClasses.effective).toEqual([]);
});
