import { afterAll, beforeAll, expect, test } from 'vitest';
import { NAMESPACES, typeMeta } from '@/lib/kube/resources';
import { ORGANISATIONS } from '@/lib/tenants/organisation';
import { waitUntil } from '@/server/process/timing';
import { registerWebhook } from '@/server/sandbox/webhook';
import { refusal } from '../support/api';
import { startProvider } from '../support/provider';
import { admin, adopt, can, cluster, full, kube, made, plain, remove, user, useWorld } from './world';

/* The tree is made under --without-webhook. Then only replicas without that flag run, as after an upgrade. */

useWorld();

const REFUSED = [409, 'WebhookMissing'];
const member = (name, role) => ({ ...user(name), role });
const declaring = (spec) => ({ ...typeMeta(ORGANISATIONS), metadata: { name: 'shop' }, spec });
const outcome = (reply) => refusal(reply).slice(0, 2);
const finding = async (api) => (await api.get('/findings?code=WebhookMissing')).body.items;
const rolesIn = async (tenant) =>
  (await root.get(`/tenants/${tenant}/members`)).body.items.map(({ name, role }) => `${name} ${role}`);

let strict, root, provider;

beforeAll(async () => {
  await made(admin, { name: 'spare', owner: user('bob') });
  await admin.post('/tenants/acme/members', member('eddy', 'owner'));
  const members = [member('alice', 'owner'), member('bob', 'editor'), member('fay', 'viewer')];
  await kube.create(ORGANISATIONS, declaring({ members }));
  await waitUntil('the Organisation', () => can('bob', 'create', 'shop'));
  expect(await finding(admin)).toEqual([]);
  await Promise.all([plain.stop(), full.stop()]);

  const { pki } = cluster.kubernetes;
  provider = await startProvider(pki, { groups: {}, clients: {} });
  const flags = [
    ...['--self-service-group=system:authenticated', '--webhook-port=0', '--webhook-client-ca', pki.caFile],
    ...['--webhook-cert', pki.serving.certFile, '--webhook-key', pki.serving.keyFile],
    ...['--oidc-issuer', provider.url, '--oidc-client-id=deck', '--oidc-ca', pki.caFile, '--oidc-impersonate'],
  ];
  strict = await cluster.app(flags, { needsWebhook: true });
  root = strict.as('admin');
});
afterAll(() => provider?.stop());

test('existing members keep their roles, under a critical finding for platform admins', async () => {
  expect(await can('olga', 'create', 'pay')).toBe(true);
  expect(await finding(root)).toMatchObject([{ severity: 'critical', message: expect.stringContaining('6 members') }]);
  expect(await finding(strict.as('olga'))).toEqual([]);
});

test('a member is given no role that can write, but is lowered and removed', async () => {
  const olga = strict.as('olga');
  for (const query of ['?dryRun=true', '']) {
    const reply = await olga.post(`/tenants/acme/members${query}`, member('vera', 'editor'));
    expect(refusal(reply)).toEqual([...REFUSED, 'role']);
    expect(reply.body.error.message).toMatch(/webhook\.enabled.*--without-webhook/);
  }
  expect((await olga.post('/tenants/acme/members', member('vera', 'reader'))).status).toBe(201);
  expect((await olga.post('/tenants/acme/members', member('eddy', 'editor'))).status).toBe(201);
  expect(outcome(await olga.post('/tenants/acme/members', member('eddy', 'owner')))).toEqual(REFUSED);
  expect((await remove(olga, 'acme', 'eddy')).status).toBe(200);
  expect(await rolesIn('acme')).toEqual(['olga owner', 'vera reader']);
});

test('no tenant is made for an owner, by self-service, or for those who would inherit it', async () => {
  for (const [api, body] of [
    [root, { owner: user('vera') }],
    [root, {}],
    [strict.as('stranger'), {}],
    [strict.as('olga'), { parent: 'acme' }],
    [root, { parent: 'acme', owner: user('oidc:ada') }],
  ])
    expect(outcome(await api.post('/tenants', { name: 'fresh', ...body }))).toEqual(REFUSED);
  expect(await kube.get(NAMESPACES, { name: 'fresh' })).toBeUndefined();
  expect((await strict.as('stranger').get('/tenants')).body.denied.createOrganisation).toContain('webhook is off');
});

test('a tenant is moved only where nobody gains such a role', async () => {
  await kube.create(NAMESPACES, { metadata: { name: 'found' } });
  for (const name of ['found', 'spare'])
    expect(outcome(await adopt(root, name, { parent: 'globex' }))).toEqual(REFUSED);
  expect((await adopt(root, 'found', {})).status).toBe(200);
  expect((await adopt(root, 'pay-eu', { parent: 'acme' })).status).toBe(200);
});

test('impersonated users and groups are not affected', async () => {
  await made(root, { name: 'signed-in', owner: user('oidc:ada') });
  const group = { kind: 'Group', name: 'oidc:devs', role: 'editor' };
  expect((await root.post('/tenants/signed-in/members', group)).status).toBe(201);
  await made(root, { name: 'signed-in-web', parent: 'signed-in', owner: user('oidc:bea') });
});

test('Check refuses a spreadsheet or an Organisation, as Import does', async () => {
  const withProject = declaring({ members: [member('alice', 'owner')], projects: [{ name: 'shop-web' }] });
  for (const file of ['organisation,owners\nbakery,vera\n', withProject])
    for (const query of ['?dryRun=true', ''])
      expect((await root.post(`/imports${query}`, file)).body.items).toMatchObject([
        { outcome: 'refused', error: { code: 'WebhookMissing' } },
      ]);
});

test('an Organisation from Git removes and lowers, and says what it holds back', async () => {
  const spec = { members: [member('alice', 'editor'), member('fay', 'editor')], projects: [{ name: 'shop-web' }] };
  await kube.patch(ORGANISATIONS, { name: 'shop' }, { spec });
  await expect
    .poll(async () => (await kube.get(ORGANISATIONS, { name: 'shop' })).status.conditions[0])
    .toMatchObject({ status: 'False', reason: 'WebhookMissing', message: expect.stringMatching(/alice.*fay/) });
  expect(await rolesIn('shop')).toEqual(['alice editor', 'fay viewer']);
  expect(await kube.get(NAMESPACES, { name: 'shop-web' })).toBeUndefined();
});

test('turning the webhook on ends the finding and the refusals', async () => {
  await registerWebhook(cluster.kubernetes, strict.webhookPort);
  await expect.poll(() => finding(root)).toEqual([]);
  expect((await root.post('/tenants/acme/members', member('vera', 'editor'))).status).toBe(201);
});
