import { claimRef } from '@/lib/claims/claim';
import { bindRole } from '@/lib/install/roles';
import { QUOTAS } from '@/lib/kube/quota';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { ignoring } from '@/server/kube/errors';
import { expect, test } from 'vitest';
import { cp, refusal } from '../support/api';
import { runCli } from '../support/cli';
import { addTenant } from '../support/kube';
import {
  admin,
  adopt,
  can,
  cluster,
  full,
  kube,
  limitIn,
  list,
  listed,
  made,
  names,
  olga,
  pete,
  recordOf,
  user,
  useWorld,
} from './world';

// Not the chart's service account, whose token would end with planedeck-system.
useWorld({ service: 'operator' });

const relink = (...args) => runCli(['relink', ...args, '--kubeconfig', cluster.kubeconfigs.admin]);
const records = async () => (await admin.get('/status')).body.items.find(({ id }) => id === 'records');
const plan = async () => (await admin.get('/relink')).body.items;
const treeOf = async () =>
  (await admin.get('/tenants')).body.items.map(({ name, parent, quota }) => [name, parent, quota]);
const gone = (name) => expect.poll(() => kube.get(NAMESPACES, { name }), { timeout: 120_000 }).toBeUndefined();

/** Deletes namespaces, and puts them back with what they held, as Velero does. */
async function restore(namespaces) {
  const saved = [];
  for (const name of namespaces) {
    saved.push([NAMESPACES, await kube.get(NAMESPACES, { name })]);
    for (const kind of [QUOTAS, ROLE_BINDINGS, CONTROL_PLANES])
      saved.push(...(await list(kind, name)).map((each) => [kind, each]));
  }
  for (const name of namespaces) await kube.delete(NAMESPACES, { name });
  for (const name of namespaces) await gone(name);
  await expect.poll(async () => (await plan()).filter(({ cause }) => cause === 'gone').length).toBe(namespaces.length);
  for (const [
    kind,
    {
      metadata: { name, namespace, labels, annotations },
      ...rest
    },
  ] of saved)
    await kube.create(kind, { ...rest, status: undefined, metadata: { name, namespace, labels, annotations } });
}

/** Once the leader has done something later than a change, it has had its chance to act on that. */
async function leaderCatchesUp(quota) {
  await admin.patch('/tenants/globex', { quota });
  await expect.poll(() => limitIn('globex')).toBe(quota);
}

test('namespaces restored with new UIDs lose nothing and gain nothing, until an admin relinks them', async () => {
  const tree = await treeOf();
  const { clusterPath } = (await pete.get(cp('pay', 'dev'))).body;
  const inherited = await listed(ROLE_BINDINGS, 'pay');
  const { usageHistory } = full.services;
  usageHistory.count(await kube.get(CONTROL_PLANES, { namespace: 'pay', name: 'dev' }), 200);
  await usageHistory.flush();
  const requestsIn = async (api) =>
    (await api.get('/usage?namespace=pay&groupBy=tenant&sort=-requests')).body.items.map((row) => [
      row.deleted,
      row.requests,
    ]);
  await restore(['acme', 'pay']);
  await expect.poll(async () => (await admin.get('/session')).body.unlinked).toBe(2);
  await expect
    .poll(() => requestsIn(admin))
    .toEqual([
      [true, 1],
      [false, 0],
    ]);
  await expect.poll(() => requestsIn(pete)).toEqual([[false, 0]]);
  await leaderCatchesUp(7);

  expect([await limitIn('acme'), await limitIn('pay'), await listed(ROLE_BINDINGS, 'pay')]).toEqual([9, 2, inherited]);
  expect(await records()).toMatchObject({ level: 'failing', remedy: expect.stringContaining('planedeck relink') });
  expect([(await pete.get('/session')).body.unlinked, (await full.as('gail').get('/session')).body.unlinked]).toEqual([
    1, 0,
  ]);
  expect((await pete.get(cp('pay', 'dev'))).body).toMatchObject({
    holdsClaim: false,
    problems: [{ message: expect.stringContaining('relink') }],
  });
  const [finding] = (await pete.get('/findings?code=ClusterPathShared')).body.items;
  expect(finding.remedy).toMatch(/^Do not delete it.*relink/);
  // Neither the new owner nor the old can take the way round.
  expect(refusal(await olga.post('/relink', {}))[0]).toBe(403);
  expect((await adopt(olga, 'pay', { parent: 'acme' })).body.error.message).toContain('relink');
  expect((await olga.get('/tenants/pay')).body.error.message).toContain('relink');

  const asked = await relink();
  expect(asked.stdout).toContain('Its place as a project of acme, with a quota of 2');
  expect(asked.stdout).toContain(`The data at ${clusterPath}, for dev`);
  expect([asked.code, asked.stderr]).toEqual([1, expect.stringContaining('pass --yes')]);
  expect(refusal(await admin.post('/relink', { fingerprint: 'earlier' }))).toEqual([409, 'Conflict', 'fingerprint']);
  expect(asked.stderr).toContain(`The tenant pay gains access to the data of the cluster path ${clusterPath}.`);
  expect(asked.stderr).toMatch(/The user olga gains the role owner in .*pay/);
  const narrower = (await admin.post('/relink?dryRun=true', { namespaces: ['acme'] })).body.plan;
  expect(refusal(await admin.post(`/relink?confirm=${narrower.confirmation}`, {}))[1]).toBe('PlanChanged');
  expect(await plan()).toHaveLength(2);

  expect((await relink('--yes')).stdout).toContain('Relinked 2 namespaces');
  await admin.patch('/tenants/globex', { quota: tree.find(([name]) => name === 'globex')[2] });
  await expect.poll(treeOf).toEqual(tree);
  await expect.poll(async () => (await pete.get(cp('pay', 'dev'))).body.holdsClaim).toBe(true);
  await expect.poll(() => can('olga', 'list', 'pay-eu')).toBe(true);
  const actions = (await pete.get('/activity?namespace=pay')).body.items.map(({ action }) => action);
  expect([actions[0], actions.at(-1)]).toEqual(['relinked pay', 'created the project pay']);
  await expect.poll(() => requestsIn(pete)).toEqual([[false, 1]]);
  expect((await records()).level).toBe('ok');
  expect((await relink('--yes')).stdout).toContain('nothing to relink');
});

test("a name that another team has taken is forgotten, and they get none of the earlier team's data", async () => {
  await made(olga, { name: 'shop', parent: 'acme', quota: 1, controlPlane: { name: 'db' } });
  await expect.poll(async () => (await olga.get(cp('shop', 'db'))).body.holdsClaim).toBe(true);
  await kube.delete(NAMESPACES, { name: 'shop' });
  await gone('shop');
  await expect.poll(() => limitIn('acme')).toBe(9);
  expect(refusal(await pete.post('/tenants', { name: 'shop', parent: 'pay' }))[1]).toBe('Conflict');

  await addTenant(kube, 'shop', { gail: 'owner' });
  await expect.poll(plan).toMatchObject([{ name: 'shop', cause: 'replaced', paths: [{ name: 'db', inUse: false }] }]);
  expect(await can('olga', 'list', 'shop')).toBe(false);
  expect((await admin.post('/relink', { namespaces: ['shop'], forget: true })).status).toBe(200);
  expect([await plan(), await names(admin)]).toEqual([[], expect.not.arrayContaining(['shop'])]);
  expect((await full.as('gail').get('/retained-data')).body.total).toBe(0);
  expect((await admin.get('/retained-data')).body.items).toMatchObject([{ namespace: 'shop', name: 'db' }]);
});

test('with planedeck-system deleted every quota holds, and a relink rebuilds the tree', async () => {
  await made(admin, { name: 'open', owner: user('fay') });
  await made(admin, { name: 'open-team', parent: 'open' });
  const tree = await treeOf();
  await kube.delete(NAMESPACES, { name: STATE_NAMESPACE });
  await expect.poll(async () => (await admin.get('/session')).body.unlinked, { timeout: 120_000 }).toBe(tree.length);
  await expect
    .poll(async () => (await kube.get(NAMESPACES, { name: STATE_NAMESPACE }))?.metadata.deletionTimestamp, {
      timeout: 120_000,
    })
    .toBeUndefined();
  // The service identity's own binding went with the namespace.
  await kube.create(NAMESPACES, { metadata: { name: STATE_NAMESPACE } }).catch(ignoring(409));
  await kube.create(ROLE_BINDINGS, bindRole('planedeck-state', user('operator'), STATE_NAMESPACE));
  await expect.poll(async () => (await admin.post('/tenants', { name: 'later', quota: 1 })).status).toBe(201);
  await expect.poll(() => limitIn('later')).toBe(1);

  expect([await limitIn('pay'), await can('olga', 'list', 'pay-eu')]).toEqual([2, true]);
  await expect.poll(async () => (await pete.post(cp('pay'), { name: 'second' })).status).toBe(201);
  await expect.poll(async () => refusal(await pete.post(cp('pay'), { name: 'third' }))[1]).toBe('QuotaExceeded');
  expect((await admin.post('/relink', { namespaces: ['pay'] })).body.error.message).toContain('relink both');
  expect((await admin.post('/relink', {})).status).toBe(200);
  expect((await treeOf()).filter(([name]) => name !== 'later')).toEqual(tree);
});

test('an unreadable record is called that, and other pages go on', async () => {
  const { clusterPath } = (await pete.get(cp('pay', 'dev'))).body;
  await expect.poll(() => kube.get(CONFIG_MAPS, claimRef(clusterPath))).toBeDefined();
  const future = { metadata: { annotations: { 'planedeck.dev/format-version': '99' } } };
  for (const ref of [recordOf('acme'), claimRef(clusterPath)]) await kube.patch(CONFIG_MAPS, ref, future);
  const unreadable = ['tenants-acme', `claim-${clusterPath}`].map((name) => `ConfigMap ${name} is unreadable`);
  await expect.poll(records).toMatchObject({ level: 'failing', details: unreadable });
  expect((await pete.get(cp('pay', 'dev'))).body.problems[0].message).toContain('unreadable');
  for (const path of ['/overview', '/search?q=pay', '/control-planes', '/blueprints', '/findings', '/session'])
    expect((await pete.get(path)).status, path).toBe(200);
});
