import { afterAll, beforeAll, expect, test } from 'vitest';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import * as kinds from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { sleep } from '@/server/process/timing';
import { cp, refusal } from './support/api';
import { clientFor } from './support/kube';
import { ASSIGNMENTS, list, NEW_IMAGE, watchForFinalizing } from './support/legacy';
import { startSandbox } from './support/sandbox';

let sandbox, api, watch, tenant, legacySpecs;

/** Reads a tenant's data over and over, with a kubeconfig from before anything moved. */
function keepReading(kubeconfig) {
  const client = clientFor(kubeconfig);
  const reader = { reads: 0, failures: [], reading: true };
  void (async () => {
    for (; reader.reading; await sleep(100)) {
      const owner = await client
        .get(kinds.CONFIG_MAPS, { namespace: 'default', name: 'ledger' })
        .then((found) => found?.data.owner, String);
      if (owner === 'payments') reader.reads++;
      else if (reader.reading) reader.failures.push(owner);
    }
  })();
  return reader;
}

const specs = async () =>
  (await list(sandbox.admin, CONTROL_PLANES)).map(({ metadata, spec }) => [metadata.namespace, metadata.name, spec]);

async function endsAs(phase, reply) {
  expect(reply.status, reply.text).toBe(202);
  const status = async () => (await api.get(`/migrations/${reply.body.id}`)).body;
  await expect
    .poll(status, { timeout: 150_000, interval: 500 })
    .toMatchObject({ phase: expect.stringMatching(/Succeeded|Interrupted|RolledBack/) });
  const end = await status();
  expect(end.phase, end.error).toBe(phase);
}

beforeAll(async () => {
  sandbox = await startSandbox('legacy');
  api = sandbox.as('platform-admin');
  watch = watchForFinalizing(sandbox.admin);
});
afterAll(() => {
  watch?.stop();
  if (tenant) tenant.reading = false;
  return sandbox?.stop();
});

test('the legacy sandbox migrates under its operator, and its tenant is served throughout', async () => {
  await expect.poll(async () => (await api.get('/control-planes?status=ready')).body.total).toBe(4);
  legacySpecs = await specs();
  tenant = keepReading((await api.get(`${cp('_', 'payments')}/kubeconfig`)).text);
  await endsAs('Succeeded', await api.post('/migrations', { assignments: ASSIGNMENTS, operatorImage: NEW_IMAGE }));
  for (const { metadata, status } of await list(sandbox.admin, CONTROL_PLANES)) {
    expect(metadata.namespace).toBe(ASSIGNMENTS[metadata.name]);
    expect(await sandbox.admin.get(kinds.SECRETS, status.kubeconfigSecretRef)).toBeDefined();
  }
  const owned = async () => (await sandbox.as('acme-owner').get('/control-planes')).body.items;
  await expect.poll(owned).toMatchObject([
    { name: 'payments', clusterPath: 'payments', managementNamespace: 'kplane-cp-acme-payments', ready: true },
    { name: 'search', clusterPath: 'search-v2', ready: true },
  ]);
  expect(tenant.reads).toBeGreaterThan(10);
  expect(tenant.failures).toEqual([]);
});

test('a move is for platform admins, and is refused where the name is taken', async () => {
  const path = `${cp('acme', 'payments')}/move`;
  expect(refusal(await sandbox.as('acme-owner').post(path, { namespace: 'globex' }))[0]).toBe(403);
  expect((await api.post(path, { namespace: 'acme' })).body.blockers[0].code).toBe('AlreadyExists');
  expect((await api.post(`${cp('acme', 'nothing')}/move`, { namespace: 'globex' })).status).toBe(404);
  expect((await api.post(path, { namespace: 'kube-system' })).body.blockers[0].code).toBe('ReservedNamespace');
  const {
    status,
    body: { warnings },
  } = await api.post(path, { namespace: 'globex', dryRun: true });
  expect(status).toBe(202);
  expect(warnings.map(({ code }) => code)).toContain('CredentialsKeepWorking');
});

test('control planes move with the operator running, keeping path, URL, policy and data', async () => {
  const controlPlanes = [
    { namespace: 'acme', name: 'payments' },
    { namespace: 'default', name: 'storefront' },
  ];
  const read = (refs) => Promise.all(refs.map((ref) => sandbox.admin.get(CONTROL_PLANES, ref)));
  const essence = ({ spec, status }) => ({ spec, endpoint: status.endpoint });
  const before = (await read(controlPlanes)).map(essence);
  const readsBefore = tenant.reads;

  await endsAs('Succeeded', await api.post('/moves', { controlPlanes, namespace: 'initech' }));
  expect((await read(controlPlanes.map(({ name }) => ({ namespace: 'initech', name })))).map(essence)).toEqual(before);
  expect(await read(controlPlanes)).toEqual([undefined, undefined]);
  const places = async (resource) =>
    (await list(sandbox.admin, resource)).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  expect(await places(HTTP_ROUTES)).toEqual(['initech/storefront-route']);
  expect(await places(ENDPOINTS)).toEqual([
    'acme/shared',
    'default/retired-endpoint',
    'globex/shared',
    'initech/payments-endpoint',
    'initech/storefront-endpoint',
  ]);

  const fresh = clientFor((await api.get(`${cp('initech', 'payments')}/kubeconfig`)).text);
  expect((await fresh.get(kinds.CONFIG_MAPS, { namespace: 'default', name: 'ledger' })).data.owner).toBe('payments');
  expect((await sandbox.as('acme-owner').get(`${cp('initech', 'payments')}/kubeconfig`)).status).toBe(403);
  await expect.poll(() => tenant.reads).toBeGreaterThan(readsBefore);
  expect(tenant.failures).toEqual([]);
  expect(watch.finalizing).toEqual([]);
});

test('the move and then the migration roll back, even once their advice has been followed', async () => {
  expect((await api.get('/migrations')).body.items[0]).toMatchObject({ from: ['acme', 'default'], to: 'initech' });
  expect((await api.post(`${cp('initech', 'storefront')}/rotate`)).status).toBe(200);
  const codes = async () => Object.keys((await api.get('/findings?q=kplane-cp-search')).body.codes);
  expect(await codes()).toEqual(['CrossNamespaceSecretRef']);
  const cleared = await api.patch(`${cp('acme', 'search')}/registrations/search-services`, {
    kubeconfigSecretRef: null,
  });
  expect(cleared.status).toBe(200);
  for (const { id } of (await api.get('/migrations')).body.items) {
    await endsAs('RolledBack', await api.post(`/migrations/${id}/rollback`));
  }
  await expect.poll(async () => (await api.get('/control-planes?status=ready')).body.total).toBe(4);
  expect(await specs()).toEqual(legacySpecs);
  expect(tenant.failures).toEqual([]);
  expect(watch.finalizing).toEqual([]);
});
