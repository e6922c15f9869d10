import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { servedPath } from '@/lib/endpoints/urls';
import { CRDS, NAMESPACES, SECRETS, typeMeta } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { freePort, LOOPBACK } from '@/server/sandbox/ports';
import { registerWebhook } from '@/server/sandbox/webhook';
import { apiAs, cp } from '../support/api';
import { disappears, gainsAccess, reaches } from '../support/eventually';
import { crdVersions } from '../support/inside';
import { addTenant } from '../support/kube';
import { IMAGES, startKplane } from './installation';
import { CONTEXT } from './laptop';

/* One installation, taken through its life in order. */

const ROLES_AFTER_MS = 3_000;
const SLOWLY = { timeout: 30_000, interval: 500 };

let kplane, laptop, front, admin, dashboard, platform, alice, bob, withControllers;
/** The cluster paths that hold a ledger, which every later step must leave there. */
const ledgers = new Set<string>();

const ledgerKeys = (path: string) =>
  kplane.cluster.kubernetes.etcd.countKeys(`/registry/clusters/${path}/configmaps/default/ledger`);

/** kubectl in a control plane as kplane's own admin, whatever Planedeck and the operator do. */
const inside = (path: string, ...args: string[]) =>
  laptop.kubectl(
    ...['--kubeconfig=/dev/null', '--insecure-skip-tls-verify', `--token=${front.mastersToken}`],
    ...[`--server=${front.ingressUrl}${servedPath(path)}`, ...args],
  );

async function writeLedger(path: string) {
  await inside(path, 'create', 'configmap', 'ledger', `--from-literal=path=${path}`);
  ledgers.add(path);
}

/** Whose ledger kubectl finds with these flags, or why it found none. */
const ledgerBy = (...flags: string[]) =>
  laptop.kubectl(...flags, 'get', 'configmap', 'ledger', '--output=jsonpath={.data.path}').catch(String);

/** Saves a CRD in a group of its own, and returns the file's path. */
function crdFile(kind: string, scope: string) {
  const plural = `${kind.toLowerCase()}s`;
  const group = `${plural}.example.com`;
  const spec = { group, scope, names: { kind, plural }, versions: crdVersions(['v1']) };
  return laptop.save('crd.json', JSON.stringify({ ...typeMeta(CRDS), metadata: { name: `${plural}.${group}` }, spec }));
}

let downloads = 0;
/** Saves the main download, and resolves to kubectl's flag for it. */
async function download(api, namespace: string, name: string) {
  const { status, text } = await api.get(`${cp(namespace, name)}/kubeconfig`);
  expect(status, text).toBe(200);
  return `--kubeconfig=${laptop.save(`download-${++downloads}`, text)}`;
}

/** Resolves to a kubectl that goes through Planedeck's proxy. */
async function throughProxy(api, namespace: string, name: string) {
  const { status, text, body } = await api.post(`${cp(namespace, name)}/access`, { level: 'admin' });
  expect(status, text).toBe(201);
  const kubeconfig = `--kubeconfig=${laptop.save(`download-${++downloads}`, body.kubeconfig)}`;
  return (...args: string[]) => laptop.kubectl(kubeconfig, ...args);
}

async function expectDownloadToReach(path: string, api, namespace: string, name: string) {
  const kubeconfig = await download(api, namespace, name);
  await expect.poll(() => ledgerBy(kubeconfig), SLOWLY).toBe(path);
}

/** Resolves to its cluster path, once the operator has made it Ready. */
async function create(api, namespace: string, name: string, more: object = { className: 'starter' }) {
  const { status, text, body } = await api.post(cp(namespace), { name, ...more });
  expect(status, text).toBe(201);
  await reaches(api, namespace, name);
  return body.clusterPath;
}

async function remove(api, namespace: string, name: string) {
  const { managementNamespace } = (await api.get(cp(namespace, name))).body;
  const { status, text } = await api.delete(cp(namespace, name));
  expect(status, text).toBe(200);
  await disappears(api, namespace, name);
  await expect.poll(() => admin.get(NAMESPACES, { name: managementNamespace })).toBeUndefined();
}

async function expectResolved(namespace: string | undefined, name: string, controlPlane: string) {
  const { status } = await admin.get(CONTROL_PLANES, { namespace, name: controlPlane });
  await expect
    .poll(async () => (await admin.get(REGISTRATIONS, { namespace, name }))?.status, SLOWLY)
    .toMatchObject({ conditions: [{ reason: 'Resolved' }], resolvedKubeconfigSecretRef: status.kubeconfigSecretRef });
  expect(await admin.get(SECRETS, status.kubeconfigSecretRef)).toBeDefined();
}

async function endsAs(phase: string, id: string) {
  const migration = async () => (await platform.get(`/migrations/${id}`)).body;
  await expect
    .poll(async () => (await migration()).phase, { timeout: 120_000, interval: 500 })
    .toMatch(/Succeeded|Interrupted|RolledBack/);
  expect(await migration()).toMatchObject({ phase });
}

const fleet = async (api) =>
  (await api.get('/control-planes')).body.items.map(({ namespace, name, clusterPath, ready }) => [
    namespace || undefined,
    name,
    clusterPath,
    ready,
  ]);

beforeAll(async () => {
  kplane = await startKplane(['alice', 'bob']);
  ({ laptop, front } = kplane);
  admin = kplane.cluster.admin;
  front.habits.rolesAfterMs = ROLES_AFTER_MS;
});
afterEach(async () => {
  expect(kplane.operator.failures).toEqual([]);
  for (const path of ledgers) expect(await ledgerKeys(path), `the ledger at ${path}`).toBe(1);
});
afterAll(async () => {
  await dashboard?.stop();
  await kplane?.stop();
});

describe('under the cluster-scoped operator', () => {
  it('the CLI creates control planes', async () => {
    for (const name of ['dev', 'shop']) {
      await laptop.kplane('create', 'cluster', name);
      await writeLedger(name);
      await expect.poll(() => ledgerBy(), SLOWLY).toBe(name);
    }
    await admin.create(REGISTRATIONS, {
      metadata: { name: 'dev-services' },
      spec: { controlPlaneRef: { name: 'dev' } },
    });
    await expectResolved(undefined, 'dev-services', 'dev');
  });

  it('Planedeck installs, and lists them', async () => {
    await laptop.planedeck('install');
    const port = String(await freePort());
    withControllers = `--controllers-url=https://${LOOPBACK}:${port}`;
    dashboard = await laptop.serve('--port', port, withControllers, '--without-webhook', '--shared-kubeconfig=on');
    [platform, alice, bob] = ['admin', 'alice', 'bob'].map((user) => apiAs(dashboard.url, kplane.cluster.tokens[user]));
    await expect
      .poll(() => fleet(platform))
      .toEqual([
        [undefined, 'dev', 'dev', true],
        [undefined, 'shop', 'shop', true],
      ]);
  });

  it('their kubeconfigs work', () => expectDownloadToReach('dev', platform, '_', 'dev'));
});

describe('the migration', () => {
  it('brings them to namespaces, where the new operator takes them up', async () => {
    const mapping = laptop.save('teams.csv', 'name,namespace\ndev,acme\nshop,default\n');
    const run = ['run', '--mapping', mapping, '--operator-image', IMAGES.namespaced, '--yes'];
    expect(await laptop.planedeck('migrate', ...run)).toContain('kubectl api-resources');
    await endsAs('Succeeded', (await platform.get('/migrations')).body.items[0].id);

    await addTenant(admin, 'acme', { alice: 'owner' });
    const globex = () => platform.post('/tenants', { name: 'globex', owner: { kind: 'User', name: 'bob' } });
    await expect.poll(globex).toMatchObject({ status: 201 });
    await Promise.all([gainsAccess(alice, 'acme'), gainsAccess(bob, 'globex')]);
    await expect.poll(() => fleet(alice)).toEqual([['acme', 'dev', 'dev', true]]);
    expect((await alice.get(cp('acme', 'dev'))).body.managementNamespace).toBe('kplane-cp-acme-dev');
    expect(await fleet(bob)).toEqual([]);
    expect(await ledgerBy('--context=kplane-dev')).toBe('dev');
  });

  it('leaves a Registration naming the new Secret', () => expectResolved('acme', 'dev-services', 'dev'));

  it("gives the tenant a migrated control plane's kubeconfig", () =>
    expectDownloadToReach('dev', alice, 'acme', 'dev'));

  it('leaves the CLI those in default, once kubectl has forgotten the old scope', async () => {
    await laptop.kubectl(`--context=${CONTEXT}`, 'api-resources');
    expect((await laptop.kplane('get', 'clusters')).match(/ kplane-\w+/g)).toEqual([' kplane-shop']);
    await laptop.kplane('get-credentials', 'shop');
    expect(await ledgerBy()).toBe('shop');
  });
});

describe('under the namespaced operator', () => {
  const web = cp('acme', 'web');
  let path: string;

  it('a tenant creates a control plane, which is Ready before it has its roles', async () => {
    front.habits.rolesAfterMs = Infinity;
    path = await create(alice, 'acme', 'web').finally(() => (front.habits.rolesAfterMs = ROLES_AFTER_MS));
    await writeLedger(path);
    const early = await ledgerBy(await download(alice, 'acme', 'web'));
    front.releaseRoles(path);
    expect(early).toContain('Forbidden');
  });

  it('uses kubectl with its kubeconfig, which no other tenant gets', async () => {
    const kubeconfig = await download(alice, 'acme', 'web');
    expect(await ledgerBy(kubeconfig)).toBe(path);
    await laptop.kubectl(kubeconfig, 'create', 'namespace', 'by-alice');
    expect(await ledgerBy(kubeconfig, `--server=${front.ingressUrl}${servedPath('dev')}`)).toContain('logged in');
    expect((await bob.get(`${web}/kubeconfig`)).status).toBe(403);
  });

  it('uses Explore', async () => {
    const { status, text, body } = await alice.get(`${web}/objects?type=configmaps&namespace=default`);
    expect(status, text).toBe(200);
    expect(body.items.map(({ name }) => name)).toEqual(['ledger']);
  });

  it('passes the live check of its external URL', async () => {
    const { text, body } = await alice.post(`${web}/routing/checks`, { url: 'external' });
    expect(body, text).toMatchObject({ verdict: 'ok' });
  });

  it.each([
    ['built-in', 1],
    ['everybody', 2],
  ])('sees and counts its own custom types alone, when /apis lists %s', async (discovery, count) => {
    for (const [at, kind] of [
      [path, 'Widget'],
      ['shop', 'Basket'],
    ]) {
      await inside(at, 'apply', '--validate=false', '-f', crdFile(kind, 'Cluster'));
    }
    front.habits.discovery = discovery;
    await expect.poll(async () => (await alice.get(`${web}/types`)).text, SLOWLY).toContain('Widget');
    expect((await alice.get(`${web}/types`)).text).not.toMatch(/basket/i);
    const widget = { apiVersion: 'widgets.example.com/v1', kind: 'Widget', metadata: { name: discovery } };
    const url = `${servedPath(path)}/apis/${widget.apiVersion}/widgets`;
    await inside(path, 'create', '--raw', url, '-f', laptop.save('widget.json', JSON.stringify(widget)));
    const { types } = (await alice.get(`${web}/contents`)).body;
    expect(types.filter(({ origin }) => origin === 'dynamic')).toMatchObject([
      { name: 'widgets.widgets.example.com', count, exact: true },
    ]);
  });

  it('rotates its credentials', async () => {
    const before = await download(alice, 'acme', 'web');
    const { text, body } = await alice.post(`${web}/rotate`, {});
    expect(body, text).toMatchObject({ oldTokenRefused: true });
    expect(await ledgerBy(before)).toContain('logged in');
    await expectDownloadToReach(path, alice, 'acme', 'web');
  });

  it('finds its data again after Retain, where another tenant of that name does not', async () => {
    await remove(alice, 'acme', 'web');
    expect((await bob.post('/name-previews', { namespace: 'globex', name: 'web' })).text).not.toContain(path);
    expect(await create(alice, 'acme', 'web', { className: 'starter', deletionPolicy: 'Destroy' })).toBe(path);
    await expectDownloadToReach(path, alice, 'acme', 'web');
  });

  it('loses it to Destroy, and then gets a new path that works under the same name', async () => {
    ledgers.delete(path);
    await remove(alice, 'acme', 'web');
    expect(await ledgerKeys(path)).toBe(0);

    const next = await create(alice, 'acme', 'web');
    await writeLedger(next);
    expect.soft(next).not.toBe(path);
    await expectDownloadToReach(next, alice, 'acme', 'web');
  });

  it("has a blueprint's Registration resolved", async () => {
    const controlPlane = { className: 'starter', registration: { mode: 'Shared', services: ['Controllers'] } };
    const made = await alice.post('/namespaces/acme/blueprints', { name: 'standard', spec: { controlPlane } });
    expect(made.status, made.text).toBe(201);
    await expect.poll(async () => (await alice.get('/blueprints?namespace=acme')).body.items).toHaveLength(1);
    await create(alice, 'acme', 'batch', { blueprint: { kind: 'Blueprint', name: 'standard' } });
    await expectResolved('acme', 'batch-services', 'batch');
  });

  it.each([
    ['built-in', 'Apple'],
    ['everybody', 'Pear'],
  ])('its controllers delete a namespace with its custom resources, when /apis lists %s', async (discovery, kind) => {
    front.habits.discovery = discovery;
    const batch = cp('acme', 'batch');
    await expect
      .poll(async () => (await alice.get(batch)).body.controllers, { ...SLOWLY, timeout: 90_000 })
      .toMatchObject({ state: 'Running' });
    const kubectl = await throughProxy(alice, 'acme', 'batch');

    const plural = `${kind.toLowerCase()}s`;
    const group = `${plural}.example.com`;
    const fruit = { apiVersion: `${group}/v1`, kind, metadata: { namespace: 'orchard', name: 'first' } };
    await kubectl('create', 'namespace', 'orchard');
    await kubectl('apply', '-f', crdFile(kind, 'Namespaced'));
    await kubectl('apply', '-f', laptop.save('fruit.json', JSON.stringify(fruit)));
    const { clusterPath } = (await alice.get(batch)).body;
    const stored = () => kplane.cluster.kubernetes.etcd.countKeys(`/registry/clusters/${clusterPath}/${group}/`);
    expect(await stored()).toBe(1);

    await kubectl('delete', 'namespace', 'orchard', '--timeout=60s');
    expect(await stored()).toBe(0);
    expect(await kubectl('api-versions')).not.toMatch(/baskets|widgets/);
  });

  it("gets an Endpoint's new URL in its kubeconfig", async () => {
    const endpoint = { namespace: 'acme', name: 'dev-endpoint' };
    const { externalEndpoint: original } = (await admin.get(ENDPOINTS, endpoint)).spec;
    const server = async () => readKubeconfig((await alice.get(`${cp('acme', 'dev')}/kubeconfig`)).text).cluster.server;
    for (const externalEndpoint of [front.serviceUrl + servedPath('dev'), original]) {
      await admin.patch(ENDPOINTS, endpoint, { spec: { externalEndpoint } });
      await expect.poll(server, SLOWLY).toBe(externalEndpoint);
      await expectDownloadToReach('dev', alice, 'acme', 'dev');
    }
  });

  it('the CLI still creates control planes, in default', async () => {
    await laptop.kplane('create', 'cluster', 'late');
    await writeLedger('late');
    await expect.poll(() => fleet(platform)).toContainEqual(['default', 'late', 'late', true]);
    await expectDownloadToReach('late', platform, 'default', 'late');
  });

  it('Status and Findings see only what kplane up leaves, and Planedeck has made no cluster by asking', async () => {
    const { items: checks } = (await platform.get('/status')).body;
    for (const id of ['operator', 'naming', 'permissions', 'shared-server', 'destroy'])
      expect.soft(checks.find((check) => check.id === id)).toMatchObject({ level: 'ok' });
    const { items: findings } = (await platform.get('/findings')).body;
    // Its Ingress passes every header on, and its class names an add-on that nobody ships.
    const serious = findings.filter(({ severity }) => severity !== 'info').map(({ code, name }) => `${code} ${name}`);
    expect.soft(serious.sort()).toEqual(['AddonMissing starter', 'ImpersonationPassed kplane-apiserver']);
    const batch = (await alice.get(cp('acme', 'batch'))).body.clusterPath;
    expect(new Set(front.askedPaths())).toEqual(new Set([...ledgers, path, batch]));
  });

  it('beside the webhook, kubectl creates and destroys, and neither it nor the CLI gets the path again', async () => {
    const { kubernetes } = kplane.cluster;
    const { certFile, keyFile } = kubernetes.pki.serving;
    const certificate = ['--webhook-cert', certFile, '--webhook-key', keyFile];
    const guarding = await laptop.serve(withControllers, '--webhook-port=0', ...certificate);
    onTestFinished(() => registerWebhook(kubernetes, undefined).finally(() => guarding.stop()));
    await registerWebhook(kubernetes, Number((await guarding.printed(/webhook.* port (\d+)/i))[1]));

    const kubectl = (...args: string[]) => laptop.kubectl(`--context=${CONTEXT}`, ...args);
    const apply = (spec: object) => {
      const manifest = { ...typeMeta(CONTROL_PLANES), metadata: { namespace: 'default', name: 'bare' }, spec };
      return kubectl('apply', '-f', laptop.save('bare.json', JSON.stringify(manifest)));
    };
    await apply({ deletionPolicy: 'Destroy', virtual: { clusterPath: 'bare' } });
    await reaches(platform, 'default', 'bare');
    await writeLedger('bare');
    await expectDownloadToReach('bare', platform, 'default', 'bare');

    ledgers.delete('bare');
    await kubectl('delete', 'controlplane', 'bare');
    expect(await ledgerKeys('bare')).toBe(0);
    const endpoint = { namespace: 'default', name: 'bare-endpoint' };
    await expect.poll(() => admin.get(ENDPOINTS, endpoint)).toBeUndefined();
    await expect(apply({ virtual: { clusterPath: 'bare' } })).rejects.toThrow('ClusterPathDestroyed');
    await expect(laptop.kplane('create', 'cluster', 'bare')).rejects.toThrow('ClusterPathDestroyed');
    await admin.delete(ENDPOINTS, endpoint);
  });
});

describe('the way back', () => {
  let move: string;

  it('a move gives a control plane to another tenant, with its data and its Registration', async () => {
    const { status, text, body } = await platform.post(`${cp('acme', 'dev')}/move`, { namespace: 'globex' });
    expect(status, text).toBe(202);
    await endsAs('Succeeded', (move = body.id));
    await expect.poll(() => fleet(bob)).toEqual([['globex', 'dev', 'dev', true]]);
    expect((await alice.get(`${cp('globex', 'dev')}/kubeconfig`)).status).toBe(403);
    await expectResolved('globex', 'dev-services', 'dev');
    await expectDownloadToReach('dev', bob, 'globex', 'dev');
  });

  it('the move rolls back', async () => {
    await laptop.planedeck('migrate', 'rollback', '--id', move, '--yes');
    await endsAs('RolledBack', move);
    await expect.poll(() => fleet(alice)).toContainEqual(['acme', 'dev', 'dev', true]);
    await expectResolved('acme', 'dev-services', 'dev');
    await expectDownloadToReach('dev', alice, 'acme', 'dev');
  });

  it('the migration rolls back with what was made since, and the old operator works again', async () => {
    const paths = Object.fromEntries((await fleet(platform)).map(([, name, path]) => [name, path]));
    await laptop.planedeck('migrate', 'rollback', '--yes');

    await laptop.kubectl(`--context=${CONTEXT}`, 'api-resources');
    await laptop.kplane('create', 'cluster', 'after');
    await expect
      .poll(() => fleet(platform))
      .toEqual(
        ['after', 'batch', 'dev', 'late', 'shop', 'web'].map((name) => [undefined, name, paths[name] ?? name, true]),
      );
    expect([await ledgerBy('--context=kplane-dev'), await ledgerBy('--context=kplane-shop')]).toEqual(['dev', 'shop']);
    await expectResolved(undefined, 'dev-services', 'dev');
    for (const name of ['dev', 'web']) await expectDownloadToReach(paths[name], platform, '_', name);

    const kubectl = await throughProxy(platform, '_', 'batch');
    await kubectl('create', 'namespace', 'last');
    await kubectl('delete', 'namespace', 'last', '--timeout=90s');
  }, 300_000);
});
