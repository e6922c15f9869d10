import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, WEBHOOK_CONFIGURATION } from '@/lib/admission/configuration';
import { exposureRef } from '@/lib/claims/exposure';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS, CONFIG_MAPS, ROLE_BINDINGS, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { describeEffect } from '@/lib/plan/words';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { createWithNamespace } from '@/server/kube/create';
import { waitUntil } from '@/server/process/timing';
import { apiAs, cp, refusal } from './support/api';
import { tokenOf } from './support/chart';
import { addTenant, clientFor } from './support/kube';
import { startPlatform } from './support/platform';

/* Three tenants made `dev` with kubectl before the webhook was on. Each test builds on what the one before has left. */

const TENANTS = ['anvil', 'bellows', 'crucible'];
const RESOLUTION = '/shared-paths/dev/resolution';
const dev = (namespace: string) => ({ namespace, name: 'dev' });
const REQUEST = { keeper: dev('bellows'), copyFor: [dev('crucible')] };
const secret = (name: string, value: string) => ({
  metadata: { namespace: 'default', name },
  data: { value: btoa(value) },
});

let platform, kube, admin;
const owners = {};
const old = {};

const serve = () => platform.serve(['--snapshot-store', join(platform.directory, 'store')]);
const statusWith = (client) =>
  client.list(SECRETS).then(
    () => 200,
    ({ status }) => status,
  );
const pressing = async (api = admin) =>
  (await api.get('/findings')).body.items
    .filter(({ code }) => /^(Credentials|ClusterPathShared|Reserved|Resolution)/.test(code))
    .map(({ code, namespace, name }) => `${code} ${namespace}/${name}`);
const sentences = ({ plan }) => plan.effects.map((entry) => describeEffect(entry)).join('\n');

/** The kubeconfig that the operator has issued, which whoever made the control plane may have kept. */
async function issuedTo(ref) {
  const secretRef = async () => (await kube.get(CONTROL_PLANES, ref))?.status?.kubeconfigSecretRef;
  await waitUntil('a kubeconfig', secretRef, { timeoutMs: 150_000 });
  return atob((await kube.get(SECRETS, await secretRef())).data['kubeconfig-external']);
}

async function withoutWebhook(write) {
  for (const kind of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS]) await kube.delete(kind, { name: WEBHOOK_CONFIGURATION });
  await waitUntil('the API server to stop asking the webhook', () => write().then(Boolean, () => false));
}

async function applyWithKubectl(ref, clusterPath: string, spec = {}) {
  const endpointRef = { name: `${ref.name}-by-hand` };
  const endpoint = { metadata: { ...ref, ...endpointRef }, spec: { endpoint: platform.sharedApiUrl } };
  await withoutWebhook(() => kube.apply(ENDPOINTS, endpoint));
  await withoutWebhook(() =>
    kube.apply(CONTROL_PLANES, { metadata: ref, spec: { endpointRef, virtual: { clusterPath }, ...spec } }),
  );
  return clientFor(await issuedTo(ref));
}

beforeAll(async () => {
  platform = await startPlatform();
  ({ kube } = platform);
  for (const name of TENANTS) {
    const account = { namespace: name, name: 'owner' };
    await addTenant(kube, name);
    await createWithNamespace(kube, SERVICE_ACCOUNTS, { metadata: account });
    await kube.create(ROLE_BINDINGS, bindRole('planedeck-owner', { kind: 'ServiceAccount', ...account }, name));
    owners[name] = apiAs(platform.url, await tokenOf(kube, account));
    old[name] = await applyWithKubectl(dev(name), 'dev', { deletionPolicy: 'Destroy' });
  }
  await serve();
  admin = apiAs(platform.url, platform.adminToken);
  await waitUntil('the claim', async () => (await admin.get(cp('anvil', 'dev'))).body.holdsClaim);
});
afterAll(() => platform?.stop());

test("a rotation's plan changes nothing, and nobody can dismiss the exposure of a path that is still shared", async () => {
  const { body } = await owners.anvil.post(`${cp('anvil', 'dev')}/rotate?dryRun=true`);
  expect(sentences(body)).toContain('Everyone loses shared kubeconfig access to the control plane anvil/dev');
  expect(await statusWith(old.anvil)).toBe(200);
  expect(await pressing()).toEqual(TENANTS.map((name) => `ClusterPathShared ${name}/dev`));
  expect(refusal(await owners.anvil.delete('/exposures/dev'))).toEqual([409, 'Conflict', undefined]);
});

test('the plan says who loses the data, who comes back empty, and who can read which Secrets', async () => {
  const { token, kubeconfig } = (await owners.anvil.post(`${cp('anvil', 'dev')}/access`, { level: 'admin' })).body;
  const robot = { namespace: 'default', name: 'robot' };
  const proxied = (old.proxied = clientFor(kubeconfig, token));
  await proxied.create(SERVICE_ACCOUNTS, { metadata: robot });
  await old.crucible.create(CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'ServiceAccount', ...robot }));
  await old.bellows.create(SECRETS, secret('password', 'hunter2'));
  await old.bellows.create(SECRETS, secret('pipeline', await tokenOf(old.bellows, robot)));
  const { id } = (await owners.anvil.post(`${cp('anvil', 'dev')}/snapshots`, {})).body;
  await expect.poll(async () => (await admin.get(`/namespaces/anvil/snapshots/${id}`)).body.phase).toBe('Succeeded');

  expect((await owners.crucible.post(`${cp('crucible', 'dev')}/fixes/ask-for-copy`)).status).toBe(200);
  await expect
    .poll(async () => (await admin.get('/shared-paths/dev')).body.parties.map(({ asksForCopy }) => asksForCopy))
    .toEqual([false, false, true]);
  // Asking approves nothing.
  expect(sentences((await admin.post(`${RESOLUTION}?dryRun=true`, {})).body)).not.toMatch(/gains|with a copy/);

  const { body } = await admin.post(`${RESOLUTION}?dryRun=true`, REQUEST);
  expect(sentences(body)).toMatch(/takes over the data of the cluster path dev. The claim passes from anvil\/dev to/);
  expect(sentences(body)).toContain(`This takes over the snapshot ${id}`);
  expect(sentences(body)).toMatch(/The tenant anvil loses access to the data of the cluster path dev/);
  expect(sentences(body)).toMatch(/^This erases the control plane anvil\/dev. It comes back empty/);
  expect(sentences(body)).toContain(
    'The tenant crucible gains read access to 2 Secret objects (default/password, default/pipeline)',
  );
  expect(sentences(body)).toContain('The service account crucible/owner gains admin access to the control plane');

  await old.bellows.create(SECRETS, secret('newer', 'unseen'));
  const grown = await admin.post(`${RESOLUTION}?confirm=${body.plan.confirmation}`, REQUEST);
  expect([refusal(grown)[1], grown.text]).toEqual(['PlanChanged', expect.stringContaining('default/newer')]);
  expect(await pressing()).toEqual(TENANTS.map((name) => `ClusterPathShared ${name}/dev`));
});

test('a resolution that is killed halfway is finished by the same request', async () => {
  const cutOff = admin.post(RESOLUTION, REQUEST).catch(() => undefined);
  await expect.poll(() => kube.get(CONTROL_PLANES, dev('anvil')), { interval: 10 }).toBeUndefined();
  await platform.planedeck.stop('SIGKILL');
  await cutOff;
  await old.bellows.create(SECRETS, secret('afterwards', 'only for the keeper'));
  await serve();
  await expect.poll(pressing).toContain('ResolutionUnfinished /dev');
  expect((await admin.get('/shared-paths/dev')).body.unfinished.request).toEqual(REQUEST);
  expect((await admin.delete(`${RESOLUTION}?dryRun=true`)).body.missing).toContainEqual(dev('anvil'));
  expect(refusal(await admin.post(`${RESOLUTION}?dryRun=true`, { keeper: dev('anvil') }))[2]).toBe('keeper');

  const { plan } = (await admin.post(`${RESOLUTION}?dryRun=true`, REQUEST)).body;
  const { status, body } = await admin.post(`${RESOLUTION}?confirm=${plan.confirmation}`, REQUEST);
  expect([status, body.error]).toEqual([200, undefined]);
  expect(await Promise.all(Object.values(old).map(statusWith))).toEqual([401, 401, 401, 401]);
  await expect.poll(pressing).toEqual(['CredentialsUnreviewed bellows/dev']);

  const secretsOf = async (tenant: string) => {
    await expect.poll(async () => (await admin.get(cp(tenant, 'dev'))).body.ready, { timeout: 150_000 }).toBe(true);
    const { items } = await clientFor(await issuedTo(dev(tenant))).list(SECRETS);
    return items.map(({ metadata }) => metadata.name);
  };
  expect(await Promise.all(TENANTS.map(secretsOf))).toEqual([
    [],
    ['afterwards', 'newer', 'password', 'pipeline'],
    ['newer', 'password'],
  ]);
  expect((await kube.get(CONTROL_PLANES, dev('anvil'))).spec.deletionPolicy).toBe('Destroy');
  expect(refusal(await admin.post(RESOLUTION, {}))).toEqual([409, 'Conflict', undefined]);
});

test("the keeper is shown what was made inside, and no tenant learns another's name", async () => {
  const { credentials } = (await owners.bellows.get(`${cp('bellows', 'dev')}/access`)).body;
  expect(credentials.map(({ user, name }) => `${user} ${name}`)).toEqual([
    'system:unknown cluster-admin:robot',
    'system:unknown robot',
  ]);
  for (const name of TENANTS) {
    const own = ['access', 'restores', 'routing'].map((part) => `${cp(name, 'dev')}/${part}`);
    const lists = ['findings', 'activity', 'deleted-control-planes', 'retained-data', `namespaces/${name}/snapshots`];
    for (const path of [...own, ...lists.map((list) => `/${list}`)]) {
      const { status, text } = await owners[name].get(path);
      expect([path, status, TENANTS.filter((other) => other !== name && text.includes(other))]).toEqual([
        path,
        200,
        [],
      ]);
    }
  }

  expect((await owners.anvil.delete('/exposures/dev')).status).toBe(403);
  expect((await owners.bellows.delete('/exposures/dev')).status).toBe(200);
  await expect.poll(pressing).toEqual([]);
});

test('credentials stay exposed after the cause has gone while Planedeck was stopped, until they are rotated', async () => {
  const [victim, intruder] = [dev('anvil'), { namespace: 'crucible', name: 'intruder' }];
  const { clusterPath } = (await admin.get(cp('anvil', 'dev'))).body;
  const kept = await applyWithKubectl(intruder, clusterPath);
  const { kubeconfigSecretRef } = (await kube.get(CONTROL_PLANES, victim)).status;
  const borrower = { namespace: 'bellows', name: 'borrower' };
  const spec = { controlPlaneRef: { name: 'dev' }, services: ['Controllers'], kubeconfigSecretRef };
  await kube.create(REGISTRATIONS, { metadata: borrower, spec });
  await expect
    .poll(async () => (await kube.get(CONFIG_MAPS, exposureRef(clusterPath)))?.data.exposure)
    .toMatch(/ClusterPathShared.*CrossNamespaceSecretRef/);

  await platform.planedeck.stop();
  await kube.delete(CONTROL_PLANES, intruder);
  await expect.poll(() => kube.get(CONTROL_PLANES, intruder)).toBeUndefined();
  await serve();
  await expect.poll(() => pressing(owners.anvil)).toEqual(['CredentialsExposed anvil/dev']);
  expect(await statusWith(kept)).toBe(200);

  const rotate = async () => (await owners.anvil.post(`${cp('anvil', 'dev')}/rotate`)).body;
  expect((await rotate()).stillExposed).toContain('is still there');
  await kube.delete(REGISTRATIONS, borrower);
  await expect.poll(async () => (await admin.get('/findings?code=CrossNamespaceSecretRef')).body.total).toBe(0);
  expect(await pressing()).toEqual(['CredentialsExposed anvil/dev']);
  expect(refusal(await admin.delete(`/exposures/${clusterPath}`))[1]).toBe('Conflict');
  expect(await rotate()).not.toHaveProperty('stillExposed');
  // Nothing was left inside, but the Secrets there could be read.
  expect([await statusWith(kept), await pressing()]).toEqual([401, ['CredentialsUnreviewed anvil/dev']]);
  expect((await owners.anvil.delete(`/exposures/${clusterPath}`)).status).toBe(200);
});

test("a control plane that leaves a reserved path loses its token for the shared server's own data", async () => {
  const squatter = { namespace: 'crucible', name: 'squatter' };
  const kept = await applyWithKubectl(squatter, 'root');
  await expect.poll(pressing).toEqual(['ReservedClusterPath crucible/squatter']);
  expect(refusal(await admin.post('/shared-paths/root/resolution', { copyFor: [squatter] }))[2]).toBe('copyFor');
  const { body } = await admin.post('/shared-paths/root/resolution', {});
  expect(body.evicted).toEqual([{ ...squatter, clusterPath: expect.stringMatching(/^crucible-/), copy: false }]);
  expect(await statusWith(kept)).toBe(401);
  await expect.poll(pressing).toEqual(['CredentialsUnreviewed /root']);
  expect((await admin.delete('/exposures/root')).status).toBe(200);
  await expect.poll(pressing).toEqual([]);
});
