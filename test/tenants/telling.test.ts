import { quotaKey, QUOTAS } from '@/lib/kube/quota';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { PARENT_ANNOTATION, RESERVED_AT_ANNOTATION } from '@/lib/tenants/kinds';
import { tenantNamespace } from '@/server/tenants/tenants';
import { expect, test } from 'vitest';
import { cp } from '../support/api';
import { addTenant } from '../support/kube';
import {
  admin,
  adopt,
  binding,
  can,
  kube,
  limitIn,
  listed,
  made,
  names,
  olga,
  pete,
  remove,
  rewrite,
  user,
  useWorld,
} from './world';

/* A reply says what really applies. */

useWorld();

const tryMember = async (tenant, name, role) =>
  (await olga.post(`/tenants/${tenant}/members?dryRun=true`, { ...user(name), role })).body;
const preview = async (api, namespace) => (await api.post('/name-previews', { namespace, name: 'new' })).body.problems;

test('a change of role names the role that it takes away, and any that still applies', async () => {
  expect(await tryMember('pay', 'pete', 'viewer')).toMatchObject({ replaces: ['owner'], keeps: [] });
  expect(await tryMember('pay', 'olga', 'viewer')).toMatchObject({
    replaces: [],
    keeps: [{ role: 'owner', inheritedFrom: 'acme' }],
  });
});

test.each(['lee@example.com ', ' lee', 'lee\t'])('the member %j can be changed and removed', async (name) => {
  await kube.create(ROLE_BINDINGS, binding('search', 'pasted', 'planedeck-editor', 'ClusterRole', name));
  expect((await olga.post('/tenants/search/members', { ...user(name), role: 'viewer' })).body).toMatchObject({
    name,
    replaces: ['editor'],
  });
  expect((await remove(olga, 'search', encodeURIComponent(name))).status).toBe(200);
  expect((await listed(ROLE_BINDINGS, 'search')).filter((each) => !each.includes('inherited'))).toEqual([]);
  expect((await tryMember('search', name, 'viewer')).name).toBe(name.trim());
});

test("the page, the preview and the refusal agree on a quota, another tool's too", async () => {
  await kube.create(QUOTAS, {
    metadata: { namespace: 'pay', name: 'finance' },
    spec: { hard: { [quotaKey(CONTROL_PLANES)]: '1' } },
  });
  await expect.poll(async () => (await pete.get('/tenants/pay')).body.limitedBy).toEqual({ name: 'finance', limit: 1 });
  await expect.poll(() => preview(pete, 'pay')).toMatchObject([{ code: 'QuotaExceeded', blocking: true }]);
  const [{ message }] = await preview(pete, 'pay');
  expect(message).toMatch(/1 of 1 control plane.*ResourceQuota "finance"/);
  expect((await pete.post(cp('pay'), { name: 'new' })).body.error.message).toBe(message);
  await kube.delete(QUOTAS, { namespace: 'pay', name: 'finance' });
  await expect.poll(() => preview(pete, 'pay')).toEqual([]);

  await pete.patch('/tenants/pay-eu', { quota: 1 });
  await expect
    .poll(() => preview(pete, 'pay'))
    .toMatchObject([{ message: expect.stringContaining('projects hold the other 1 of its quota of 2') }]);
  expect(await preview(admin, 'nowhere')).toMatchObject([{ code: 'NotFound', field: 'namespace' }]);
});

test('a full parent says that it gives nothing, and only what can be adopted is offered', async () => {
  const nothing = [expect.stringContaining('quota is 0')];
  expect((await pete.post('/tenants?dryRun=true', { name: 'late', parent: 'pay' })).body.warnings).toEqual(nothing);
  expect((await pete.post('/tenants?dryRun=true', { name: 'late', parent: 'pay', quota: 0 })).body.warnings).toEqual(
    [],
  );
  for (const name of ['loose', 'kplane-system']) await addTenant(kube, name);
  expect((await adopt(admin, 'loose', { parent: 'pay', dryRun: true })).body.warnings).toEqual(nothing);
  const { items } = (await admin.get('/adoptable-namespaces')).body;
  expect(items).toContain('loose');
  for (const name of items) expect((await adopt(admin, name, { dryRun: true })).status, name).toBe(200);
  expect(items.filter((name) => ['acme', 'pay'].includes(name))).toEqual([]);
});

test("a project that is stuck terminating is shown to its parent's owner, with the cause", async () => {
  await made(olga, { name: 'old', parent: 'acme', quota: 0 });
  const held = { namespace: 'old', name: 'held' };
  await kube.create(CONFIG_MAPS, { metadata: { ...held, finalizers: ['example.com/hold'] } });
  await olga.delete('/tenants/old');
  const deleting = async (api) => (await api.get('/tenants')).body.deleting;
  await expect
    .poll(() => deleting(olga))
    .toMatchObject([
      { name: 'old', parent: 'acme', waitsFor: expect.arrayContaining([expect.stringContaining('example.com/hold')]) },
    ]);
  expect(await deleting(pete)).toEqual([]);
  expect((await olga.post('/tenants', { name: 'old', parent: 'acme' })).body.error.message).toContain(
    'still being deleted',
  );

  await kube.patch(CONFIG_MAPS, held, { metadata: { finalizers: null } });
  await expect.poll(() => deleting(olga)).toEqual([]);
  await made(olga, { name: 'old', parent: 'acme', quota: 0 });
});

test('a create that was killed once its namespace existed is finished, with its quota and its owner', async () => {
  const busySince = new Date(Date.now() - 10_000).toISOString();
  await rewrite('acme', (tree) =>
    tree.with({ name: 'halfway', uid: '', parent: 'acme', quota: 1, owner: user('eddy'), busySince }),
  );
  expect((await olga.post('/tenants', { name: 'halfway', parent: 'acme' })).body.error.message).toContain(
    'is being created',
  );
  await kube.create(
    NAMESPACES,
    tenantNamespace('halfway', { [PARENT_ANNOTATION]: 'acme', [RESERVED_AT_ANNOTATION]: busySince }),
  );

  await expect.poll(() => names(olga)).toContain('halfway');
  await expect.poll(async () => [await limitIn('halfway'), await can('eddy', 'create', 'halfway')]).toEqual([1, true]);
  expect((await olga.get('/activity?namespace=halfway')).body.items).toMatchObject([{ user: 'system:planedeck' }]);
});
