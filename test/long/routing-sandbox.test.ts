import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { claimRef } from '@/lib/claims/claim';
import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { bindRole } from '@/lib/install/roles';
import { CONFIG_MAPS, ROLE_BINDINGS, SECRETS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { cp, refusal } from '../support/api';
import { runCli } from '../support/cli';
import { clientFor } from '../support/kube';
import { startSandbox } from '../support/sandbox';

let sandbox, admin, tenant;

const codesIn = async (namespace: string, api = admin) =>
  (await api.get(`/findings?namespace=${namespace}`)).body.items?.map(({ code }) => code);
const verdictsOf = async (namespace: string, name: string) => {
  const { internal, external, join } = (await admin.get(`${cp(namespace, name)}/routing`)).body;
  return [internal.verdict, external.verdict, join.verdict].join(' ');
};
const ready = (namespace: string, name: string) =>
  expect.poll(async () => (await admin.get(cp(namespace, name))).body.ready, { timeout: 120_000 }).toBe(true);
const retainedPaths = async () => (await admin.get('/retained-data')).body.items.map(({ clusterPath }) => clusterPath);

beforeAll(async () => {
  sandbox = await startSandbox('demo');
  admin = sandbox.as('platform-admin');
  tenant = sandbox.as('globex-owner');
  for (const namespace of ['initech', 'umbrella']) {
    await sandbox.admin.create(
      ROLE_BINDINGS,
      bindRole('planedeck-editor', { kind: 'User', name: 'globex-owner' }, namespace),
    );
  }
});
afterAll(() => sandbox?.stop());

describe('the demo', () => {
  test('what was made through Planedeck is healthy, and the faults are found', async () => {
    await expect.poll(() => verdictsOf('acme-payments', 'checkout')).toBe('ok ok ok');
    await expect.poll(() => verdictsOf('acme-payments', 'dev')).toBe('ok ok ok');
    await expect
      .poll(async () =>
        (await admin.get('/findings')).body.items.map(({ code, namespace, name }) => `${code} ${namespace}/${name}`),
      )
      .toEqual([
        'ClusterPathShared hooli/reports',
        'ClusterPathShared initech/reports',
        'HostnameShared hooli/reports',
        'HostnameShared initech/reports',
        'ReferenceGrantMissing umbrella/billing',
        // The operator's route doubles the join URL's path. Only one of the two reports has a route that wins.
        'UrlBroken hooli/reports',
        'UrlBroken umbrella/billing',
        'ClusterPathImplicit hooli/reports',
        'ClusterPathImplicit initech/reports',
        'ClusterPathImplicit umbrella/billing',
        'OrphanedManagementNamespace /kplane-cp-umbrella-archive',
        'RetainedData umbrella/archive',
      ]);
    const { items } = (await admin.get('/control-planes?q=reports')).body;
    expect(items.map(({ findings }) => findings)).toEqual([4, 3].map((count) => ({ severity: 'critical', count })));
  });

  test('a tenant learns that they collide, and from no reply with whom', async () => {
    await expect.poll(() => codesIn('initech', tenant)).toContain('HostnameShared');
    const overview = await tenant.get('/routing');
    const replies = await Promise.all([
      tenant.get('/findings'),
      tenant.get('/retained-data'),
      tenant.get(`${cp('initech', 'reports')}/routing`),
      tenant.post('/routing/traces', { url: 'https://reports.clusters.example.com/api' }),
      ...overview.body.ways.map(({ id }) => tenant.get(`/routing/control-planes?way=${encodeURIComponent(id)}`)),
    ]);
    for (const { status, text } of [overview, ...replies]) {
      expect(status).toBe(200);
      expect(text).not.toMatch(/hooli|acme/);
    }
    expect(replies[2].body.external.hops.at(-1).reason).toContain('Another route');
    expect((await admin.get(`${cp('initech', 'reports')}/routing`)).text).toContain('hooli/reports-route');
    for (const path of [
      '/findings?namespace=hooli',
      `${cp('hooli', 'reports')}/routing`,
      `${cp('hooli', 'none')}/routing`,
    ]) {
      expect((await tenant.get(path)).status).toBe(403);
    }
  });

  test('YAML is shown for the objects that the user may get', async () => {
    const shownTo = async (user: string) => {
      const { hops } = (await sandbox.as(user).get(`${cp('acme-payments', 'checkout')}/routing`)).body.external;
      return hops.flatMap(({ yaml }) => (yaml ? /^kind: (\w+)/m.exec(yaml)[1] : []));
    };
    expect(await shownTo('payments-viewer')).toEqual(['ControlPlaneEndpoint', 'HTTPRoute']);
    expect(await shownTo('platform-admin')).toHaveLength(6);
  });

  test('audit exits 1 on its critical findings', async () => {
    const { code, stdout } = await runCli(['audit', '--kubeconfig', sandbox.kubeconfig]);
    expect(code).toBe(1);
    expect(stdout).toContain('CRITICAL ClusterPathShared (2)');
  });

  test('a malformed route breaks one hop, and the rest goes on', async () => {
    const ref = { namespace: 'hooli', name: 'reports-route' };
    await sandbox.admin.patch(HTTP_ROUTES, ref, { spec: null });
    const lastHop = async () => (await admin.get(`${cp('hooli', 'reports')}/routing`)).body.external.hops;
    await expect.poll(async () => JSON.stringify(await lastHop())).toContain('is malformed: spec is missing');
    expect((await admin.get('/findings')).body.stale).toBe(false);
    expect(await verdictsOf('acme-payments', 'checkout')).toBe('ok ok ok');
  });
});

describe('fixes', () => {
  const fix = (name: string, query = '', api = tenant) =>
    api.post(`${cp('umbrella', 'billing')}/fixes/${name}${query}`);
  const grantRef = { namespace: 'kplane-apiserver', name: 'planedeck.umbrella.kplane-apiserver' };

  test('a preview writes nothing, and a stranger may do neither', async () => {
    await expect.poll(async () => (await fix('add-grant', '?dryRun=true')).text).toContain('kind: ReferenceGrant');
    expect((await fix('add-grant', '', sandbox.as('acme-owner'))).status).toBe(403);
    expect(await sandbox.admin.get(GRANTS, grantRef)).toBeUndefined();
  });

  test('a tenant mends their own control plane', async () => {
    expect((await fix('add-grant')).status).toBe(200);
    expect((await fix('pin-path')).status).toBe(200);
    await expect.poll(() => codesIn('umbrella')).toEqual(['UrlBroken', 'RetainedData']);
    const { spec } = await sandbox.admin.get(CONTROL_PLANES, { namespace: 'umbrella', name: 'billing' });
    expect(spec.virtual.clusterPath).toBe('billing');
    expect(await verdictsOf('umbrella', 'billing')).toBe('ok ok broken');

    await sandbox.admin.delete(HTTP_ROUTES, { namespace: 'umbrella', name: 'billing-route' });
    await expect.poll(() => codesIn('umbrella')).toContain('RouteNotAttached');
    expect((await fix('recreate-route')).status).toBe(200);
    await expect.poll(() => verdictsOf('umbrella', 'billing')).toBe('ok ok ok');
    const route = await sandbox.admin.get(HTTP_ROUTES, { namespace: 'umbrella', name: 'billing-route' });
    expect(route.spec.rules.map(({ timeouts }) => timeouts)).toEqual([{ request: '0s' }, { request: '0s' }]);
  });

  test('none is made for a disputed path', async () => {
    expect(refusal(await tenant.post(`${cp('initech', 'reports')}/fixes/pin-path`))).toEqual([
      409,
      'Conflict',
      undefined,
    ]);
  });
});

test("resolving the demo's shared path ends the evicted tenant's old kubeconfig", async () => {
  await ready('initech', 'reports');
  const evicted = clientFor((await admin.get(`${cp('initech', 'reports')}/kubeconfig?endpoint=internal`)).text);
  expect((await evicted.list(SECRETS)).items).toEqual([]);
  const { body } = await admin.post('/shared-paths/reports/resolution', {});
  expect(body).toMatchObject({ evicted: [{ namespace: 'initech', name: 'reports', copy: false }] });
  await expect(evicted.list(SECRETS)).rejects.toMatchObject({ status: 401 });
  await expect.poll(async () => (await admin.get('/findings')).body.counts.critical).toBe(0);
  await expect.poll(() => verdictsOf('initech', 'reports')).toBe('ok ok ok');
});

test('a live check reaches a real control plane, and no origin outside the configuration', async () => {
  await ready('acme-payments', 'dev');
  const check = (name: string) => admin.post(`${cp('acme-payments', name)}/routing/checks`, { url: 'external' });
  await expect
    .poll(async () => (await check('dev')).body.steps.map(({ verdict }) => verdict))
    .toEqual(['ok', 'ok', 'ok', 'ok']);
  const { checkRefusals } = (await admin.get(`${cp('acme-payments', 'checkout')}/routing`)).body;
  expect(checkRefusals.external).toContain('--allow-origin');
});

test('retained data can be reattached, and purged for good', async () => {
  const marker = { namespace: 'default', name: 'marker' };
  const inside = async (namespace: string, name: string) => {
    await ready(namespace, name);
    return clientFor((await admin.get(`${cp(namespace, name)}/kubeconfig`)).text);
  };
  const { clusterPath } = (await admin.get(cp('acme-search', 'indexer'))).body;
  const purge = (api = admin, query = '') => api.post(`/retained-data/${clusterPath}/purge${query}`);
  const retire = async (namespace: string, name: string) => {
    await admin.delete(cp(namespace, name));
    await expect.poll(retainedPaths).toContain(clusterPath);
  };

  await (await inside('acme-search', 'indexer')).create(CONFIG_MAPS, { metadata: marker });
  expect((await purge()).status).toBe(404);
  await retire('acme-search', 'indexer');
  expect((await purge(sandbox.as('globex-owner'))).status).toBe(403);

  expect((await admin.post(cp('globex'), { name: 'heir', clusterPath, reattach: true })).status).toBe(201);
  const heir = await inside('globex', 'heir');
  expect(await heir.get(CONFIG_MAPS, marker)).toBeDefined();
  const snapshot = (await admin.post(`${cp('globex', 'heir')}/snapshots`, {})).body.id;
  await expect
    .poll(async () => (await admin.get(`/namespaces/globex/snapshots/${snapshot}`)).body.phase)
    .toBe('Succeeded');
  await retire('globex', 'heir');

  // The tenant that left the data may have kept a kubeconfig.
  await expect.poll(() => codesIn('globex')).toContain('CredentialsExposed');

  const { plan } = (await purge(admin, '?dryRun=true')).body;
  expect(plan).toMatchObject({ typeToConfirm: clusterPath });
  expect(plan.effects).toMatchObject([
    { type: 'erased', what: 'cluster path', names: [clusterPath] },
    { type: 'erased', what: 'snapshot', names: [snapshot] },
  ]);
  const many = (query: string) =>
    admin.post(`/retained-data/purges${query}`, { clusterPaths: [clusterPath, 'archive'] });
  expect((await many('?dryRun=true')).body.plan.typeToConfirm).toBe('erase 3');
  expect(refusal(await many(`?confirm=${plan.confirmation}`))[1]).toBe('PlanChanged');
  expect((await admin.get('/retained-data')).body.items.filter(({ purging }) => purging)).toEqual([]);

  expect((await purge(admin, `?confirm=${plan.confirmation}`)).body).toMatchObject({ clusterPath });
  await expect.poll(() => sandbox.admin.get(CONFIG_MAPS, claimRef(clusterPath))).toBeUndefined();
  await expect.poll(retainedPaths).not.toContain(clusterPath);
  const told = async () => (await admin.get('/activity?namespace=globex')).body.items.map(({ action }) => action);
  await expect
    .poll(async () => (await told()).filter((action) => action.includes('purge')))
    .toEqual([`purged the retained data at ${clusterPath}`, `began to purge the retained data at ${clusterPath}`]);
  for (const reattach of [false, true]) {
    const reply = await admin.post(cp('globex'), { name: 'fresh', clusterPath, reattach });
    expect(refusal(reply)).toEqual([409, 'ClusterPathDestroyed', 'clusterPath']);
  }
  // The router serves a path only while etcd has a key under it.
  await expect(heir.request({ method: 'GET', path: '/version' })).rejects.toMatchObject({ status: 404 });
});
