import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { MEMBER_COPY_PREFIX, SOURCE_KEY } from '@/lib/tenants/copies';
import { describe, expect, test } from 'vitest';
import { refusal } from '../support/api';
import {
  admin,
  adopt,
  asUser,
  can,
  cluster,
  full,
  kube,
  list,
  listed,
  made,
  names,
  pete,
  recordOf,
  remove,
  user,
  useWorld,
} from './world';

useWorld();

describe('isolation', () => {
  test('an owner reaches neither parent nor sibling, and cannot tell them from what does not exist', async () => {
    const calls = (name) => [
      pete.get(`/tenants/${name}`),
      pete.get(`/tenants/${name}/members`),
      pete.get(`/activity?namespace=${name}`),
      pete.post('/tenants', { name: 'x', parent: name }),
      pete.post(`/tenants/${name}/members`, { ...user('pete'), role: 'owner' }),
      pete.patch(`/tenants/${name}`, { quota: 1 }),
      pete.delete(`/tenants/${name}`),
      remove(pete, name, 'olga'),
      adopt(pete, name, { parent: 'pay', dryRun: true }),
      adopt(pete, 'pay', { parent: name, dryRun: true }),
    ];
    const replies = async (name) =>
      (await Promise.all(calls(name))).map(({ status, text }) => [status, text.replaceAll(name, '')]);
    const absent = await replies('absent');
    expect(absent.map(([status]) => status)).toEqual(Array(10).fill(403));
    expect([await replies('acme'), await replies('search')]).toEqual([absent, absent]);
  });

  test('nor forge a link to either with kubectl, or shut their parent out', async () => {
    const record = [
      '-n',
      recordOf('acme').namespace,
      'patch',
      'configmap',
      recordOf('acme').name,
      '-p',
      '{"data":{"tenants":"[]"}}',
    ];
    for (const args of [record, ['annotate', 'namespace', 'search', 'parent=pay']])
      expect((await asUser('pete', args)).output).toContain('Forbidden');

    const labels = { [SOURCE_KEY]: 'search' };
    const forged = {
      ...bindRole('planedeck-owner', user('vera'), 'pay'),
      metadata: { namespace: 'pay', name: 'forged', labels },
    };
    expect((await asUser('pete', ['create', '-f', '-'], JSON.stringify(forged))).ok).toBe(true);
    await expect.poll(() => listed(ROLE_BINDINGS, 'pay')).not.toContain('forged');

    const copy = (await list(ROLE_BINDINGS, 'pay')).find(({ metadata }) =>
      metadata.name.startsWith(MEMBER_COPY_PREFIX),
    );
    const disguise = {
      labels: null,
      annotations: { 'meta.helm.sh/release-name': 'x' },
      finalizers: ['example.com/stay'],
    };
    await cluster
      .clientOf('pete')
      .patch(ROLE_BINDINGS, copy.metadata, { metadata: disguise, subjects: [user('pete')] });
    await expect.poll(async () => (await kube.get(ROLE_BINDINGS, copy.metadata)).subjects).toEqual(copy.subjects);
    expect([await can('pete', 'list', 'acme'), await can('pete', 'list', 'search')]).toEqual([false, false]);
  });

  test('nor carry their project off, out of the tree or into another of theirs', async () => {
    await made(admin, { name: 'petes', owner: user('pete') });
    await expect.poll(() => names(pete)).toContain('petes');
    const replies = [
      await adopt(pete, 'pay', {}),
      await adopt(pete, 'pay', { parent: 'petes' }),
      await pete.delete('/tenants/pay-eu?keepNamespace=true'),
    ];
    expect(replies.map(({ status }) => status)).toEqual([403, 403, 403]);
  });
});

test("the right to start organisations gives nothing in another's", async () => {
  const rules = [{ apiGroups: ['planedeck.dev'], resources: ['tenants'], verbs: ['create'] }];
  await kube.create(CLUSTER_ROLES, { metadata: { name: 'founder' }, rules });
  await kube.create(CLUSTER_ROLE_BINDINGS, bindRole('founder', user('fay')));
  const fay = full.as('fay');
  await expect.poll(async () => (await fay.post('/tenants?dryRun=true', { name: 'fays' })).status).toBe(201);
  expect(await made(fay, { name: 'fays', quota: 1, controlPlane: { name: 'dev' } })).toMatchObject({
    controlPlane: 'dev',
  });
  const replies = [
    await fay.post('/tenants', { name: 'x', parent: 'acme' }),
    await adopt(fay, 'fays', { parent: 'acme' }),
    await adopt(fay, 'fays', { quota: 9 }),
  ];
  expect(replies.map(refusal).map(([, code]) => code)).toEqual(Array(3).fill('Forbidden'));
});
