import pLimit from 'p-limit';
import { beforeAll, describe, expect, test } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { OPERATOR_DEPLOYMENT } from '@/lib/kplane';
import * as kinds from '@/lib/kube/resources';
import { TypeTables } from '@/lib/mapper/tables';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { discover } from '@/server/kube/discovery';
import { waitUntil } from '@/server/process/timing';
import { Explorer } from '@/server/shared-server/explorer';
import { KnownTypes } from '@/server/shared-server/known-types';
import { apiAs, cp, refusal } from '../support/api';
import { startInProcess } from '../support/app';
import { addCrd, apiServerPid, crdVersions, startRelay } from '../support/inside';
import { clientFor, kubectl } from '../support/kube';
import { admin, ask, editor, one, owner, resolved, sandbox, two, viewer } from './world';

const { CONFIG_MAPS, CRDS, EVENTS, NAMESPACES, SECRETS, SERVICE_ACCOUNTS } = kinds;
const API_SERVICES = kinds.resource('apiregistration.k8s.io/v1', 'APIService', 'apiservices');
const ADMIN_ACCOUNT = { namespace: 'kplane-system', name: 'controlplane-admin' };

const statusWith = (kubeconfig: string) =>
  clientFor(kubeconfig)
    .list(NAMESPACES)
    .then(
      () => 200,
      ({ status }) => status,
    );

/** What the tests of types leave in `one`, for a topic that runs without them. */
async function ensureWidgets() {
  if (await one.client.get(CRDS, { name: 'widgets.a.example' })) return;
  await addCrd(one.client, 'Widget', 'a.example', { versions: ['v1beta1', 'v2'] });
  await addCrd(one.client, 'Widget', 'networking.k8s.io', { versions: ['v9'] });
  await one.client.patch(CRDS, { name: 'widgets.a.example' }, { spec: { names: { shortNames: ['wd'] } } });
  await waitUntil('the short name', async () => (await resolved(one, 'wd')).startsWith('a.example'));
}

describe('types', () => {
  test('a CRD is unknown next door, where the same name can have another scope', async () => {
    await addCrd(one.client, 'Widget', 'a.example', { versions: ['v1beta1', 'v2', 'v10'] });
    expect(await resolved(one, 'widget')).toBe('a.example/v10 Namespaced dynamic');
    expect(await resolved(two, 'widget')).toBe('UnknownType');
    await addCrd(two.client, 'Widget', 'a.example', { scope: 'Cluster' });
    expect(await resolved(two, 'widget')).toBe('a.example/v1 Cluster dynamic');
    expect(await resolved(one, 'widget')).toBe('a.example/v10 Namespaced dynamic');
  });

  test('changed versions and names show, and so does a deletion', async () => {
    const spec = { names: { shortNames: ['wd'] }, versions: crdVersions(['v1beta1', 'v2']) };
    await one.client.patch(CRDS, { name: 'widgets.a.example' }, { spec });
    await expect.poll(() => resolved(one, 'wd')).toBe('a.example/v2 Namespaced dynamic');
    await two.client.delete(CRDS, { name: 'widgets.a.example' });
    await expect.poll(() => resolved(two, 'widget')).toBe('UnknownType');
  });

  test('a system CRD is built in, and stops resolving only where it is deleted', async () => {
    await Promise.all([one, two].map(({ client }) => addCrd(client, 'Policy', 'system.kplane.dev')));
    expect(await resolved(two, 'policy')).toBe('system.kplane.dev/v1 Namespaced builtin');
    await two.client.delete(CRDS, { name: 'policys.system.kplane.dev' });
    await expect.poll(() => resolved(two, 'policy')).toBe('UnknownType');
    expect(await resolved(one, 'policy')).toBe('system.kplane.dev/v1 Namespaced builtin');
    await one.client.delete(CRDS, { name: 'policys.system.kplane.dev' });
    await expect.poll(() => resolved(one, 'policy')).toBe('UnknownType');
  });

  test('--system-group makes a group built in, only where it is served', async () => {
    const origin = new URL(readKubeconfig(one.kubeconfig).cluster.server).origin;
    const reach = ['--shared-api-url', origin, '--tenant-ca', `${sandbox.directory}/pki/ca.crt`];
    const flags = ['--read-only', '--system-group', 'a.example', ...reach];
    const dashboard = await startInProcess(sandbox.kubeconfig, flags);
    const api = apiAs(dashboard.url, sandbox.tokens['platform-admin']);
    const originIn = async (plane) => {
      const { body } = await ask(plane, 'types', { resolve: 'widget' }, api);
      return body.error?.code ?? body.items[0].origin;
    };
    // A first visit reads all of discovery, which on a busy machine can outlast its deadline.
    await expect.poll(() => Promise.all([one, two].map(originIn))).toEqual(['builtin', 'UnknownType']);
    await dashboard.stop();
  });

  test("a CRD in one of Kubernetes' groups stays out of the shared table, and idle tables go", async () => {
    await addCrd(one.client, 'Widget', 'networking.k8s.io', { versions: ['v9'] });
    expect(await resolved(one, 'widgets.networking')).toBe('networking.k8s.io/v9 Namespaced dynamic');
    expect(await resolved(two, 'widgets.networking')).toBe('UnknownType');

    const [known, brief] = [new KnownTypes(), new KnownTypes([], 50)];
    const first = await known.mapperOf('one', one.client);
    expect((await known.mapperOf('two', two.client)).builtin).toBe(first.builtin);
    expect(await known.mapperOf('one', one.client)).toBe(first);
    await brief.mapperOf('one', one.client);
    expect(brief.size).toBe(1);
    await expect.poll(() => brief.size).toBe(0);
  });

  test('an ambiguous name gives its candidates, and an unknown one near matches', async () => {
    const replies = await Promise.all(['widget', 'deploymnt'].map((resolve) => ask(one, 'types', { resolve })));
    expect(replies.map(({ status, body }) => [status, body.error.candidates])).toEqual([
      [409, ['widgets.a.example', 'widgets.networking.k8s.io']],
      [404, ['deployments.apps']],
    ]);
  });

  test('every row of kubectl api-resources resolves to the same type', async () => {
    const { output } = await kubectl(one.kubeconfig, ['api-resources', '--no-headers']);
    const rows = output
      .trim()
      .split('\n')
      .map((line) => line.split(/\s+/));
    expect(rows.length).toBeGreaterThan(50);
    expect((await ask(one, 'types')).body.items).toHaveLength(rows.length);
    const check = async (row: string[]) => {
      const [apiVersion, namespaced, kind] = row.slice(-3);
      const [version, group = ''] = apiVersion.split('/').reverse();
      const { body } = await ask(one, 'types', { resolve: group ? `${row[0]}.${group}` : row[0] });
      const scope = namespaced === 'true' ? 'Namespaced' : 'Cluster';
      expect(body.items).toMatchObject([{ group, version, kind, scope, resource: row[0] }]);
    };
    const limit = pLimit(8);
    await Promise.all(rows.map((row) => limit(check, row)));
  });

  test('a failing API hides no other, in aggregated discovery or in the older documents', async () => {
    await two.client.create(API_SERVICES, {
      metadata: { name: 'v1.down.example' },
      spec: {
        ...{ group: 'down.example', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1 },
        service: { namespace: 'default', name: 'absent' },
      },
    });
    await expect.poll(async () => (await ask(two, 'types', {}, admin)).body.unavailable).toEqual(['down.example/v1']);
    expect(await resolved(two, 'deploy')).toBe('apps/v1 Namespaced builtin');
    expect((await ask(two, 'contents', {}, admin)).body).toMatchObject({
      uncounted: ['down.example/v1'],
      objects: { exact: false },
    });

    const plain = Object.assign(Object.create(two.client), {
      revalidate: (call) => two.client.revalidate({ ...call, accept: undefined }),
    });
    const older = await discover(plain, undefined, (catalog) => new TypeTables().mapperOf(catalog));
    expect(older.etags).toEqual([undefined, undefined]);
    expect(older.mapper).toEqual(await two.client.mapper());
  });
});

describe('objects', () => {
  beforeAll(ensureWidgets);

  test("come in the server's columns, by namespace and by page", async () => {
    await one.client.create(NAMESPACES, { metadata: { name: 'shop' } });
    const widgets = kinds.resource('a.example/v2', 'Widget', 'widgets');
    for (const [namespace, name] of [
      ['default', 'a'],
      ['shop', 'b'],
      ['shop', 'c'],
      ['shop', 'd'],
    ])
      await one.client.create(widgets, { metadata: { namespace, name }, size: 'XL' });

    const query = { type: 'wd', namespace: 'shop', limit: 2 };
    const first = (await ask(one, 'objects', query)).body;
    expect(first.columns.map(({ name }) => name)).toEqual(['Name', 'Size']);
    expect([first.items.map(({ cells }) => cells), first.remaining]).toEqual([
      [
        ['b', 'XL'],
        ['c', 'XL'],
      ],
      1,
    ]);
    expect((await ask(one, 'objects', { ...query, cursor: first.nextCursor })).body).toMatchObject({
      items: [{ namespace: 'shop', name: 'd' }],
      nextCursor: null,
    });
  });

  test('what Destroy would erase is counted', async () => {
    const { namespaces, objects, types, uncounted } = (await ask(one, 'contents')).body;
    expect(namespaces.names).toEqual((await one.client.list(NAMESPACES)).items.map(({ metadata }) => metadata.name));
    expect(types.filter(({ origin }) => origin === 'dynamic').map(({ name, count }) => [name, count])).toEqual([
      ['widgets.a.example', 4],
      ['widgets.networking.k8s.io', 0],
    ]);
    const roles = await one.client.list(kinds.CLUSTER_ROLES);
    expect(types.find(({ name }) => name.startsWith('clusterroles.')).count).toBe(roles.items.length);

    // Kubernetes lists a CRD in one of its own groups, and does not serve it.
    await expect(one.client.list(kinds.resource('networking.k8s.io/v9', 'Widget', 'widgets'))).rejects.toMatchObject({
      status: 404,
    });
    expect([objects.exact, uncounted]).toEqual([false, ['widgets.networking.k8s.io']]);
    await one.client.delete(CRDS, { name: 'widgets.networking.k8s.io' });
    await expect
      .poll(async () => (await ask(one, 'contents')).body)
      .toMatchObject({ objects: { exact: true }, uncounted: [] });
  });

  test("a Secret's values are in no reply", async () => {
    const ref = { namespace: 'default', name: 'db' };
    const manifest = { apiVersion: 'v1', kind: 'Secret', metadata: ref, stringData: { password: 'hunter2' } };
    await kubectl(one.kubeconfig, ['apply', '-f', '-'], JSON.stringify(manifest));
    const { metadata } = await one.client.get(SECRETS, ref);
    expect(JSON.stringify(metadata.annotations)).toContain('hunter2');
    const involvedObject = { kind: 'Secret', ...ref, uid: metadata.uid };
    await one.client.create(EVENTS, { metadata: ref, involvedObject, reason: 'Weak', message: 'hunter2 is weak' });

    for (const type of ['Secret', 'events', 'events.events.k8s.io']) {
      for (const { text } of [await ask(one, 'objects', { type }), await ask(one, 'object', { type, ...ref })]) {
        expect(text).toMatch(/"db"|name: db/);
        expect(text).not.toMatch(/hunter2|aHVudGVyMg/);
      }
    }
    expect((await ask(one, 'object', { type: 'secrets', ...ref })).body).toMatchObject({
      yaml: expect.stringContaining('password: (hidden, 7 bytes)'),
      events: [{ reason: 'Weak', message: '(hidden)' }],
    });
  });

  test('a name stays text, and bad input is named', async () => {
    const name = 'a b?watch=1#<i>';
    await one.client.create(kinds.CLUSTER_ROLES, { metadata: { name } });
    expect((await ask(one, 'object', { type: 'clusterrole', name })).body.yaml).toContain(name);
    for (const [what, query, field] of [
      ['object', { type: 'ns', name: '..' }, 'name'],
      ['object', { type: 'ns', name: 'default/secrets/db' }, 'name'],
      ['object', { type: 'cm', name: 'a' }, 'namespace'],
      ['objects', { type: 'cm', namespace: '../..' }, 'namespace'],
      ['objects', { type: 'tokenreviews' }, 'type'],
    ])
      expect(refusal(await ask(one, what, query))).toEqual([422, 'Invalid', field]);
  });

  test('an answer past the limit is refused, and a smaller page works', async () => {
    const annotations = { padding: 'x'.repeat(250_000) };
    for (let index = 0; index < 35; index++)
      await two.client.create(CONFIG_MAPS, { metadata: { namespace: 'default', name: `big-${index}`, annotations } });
    expect(refusal(await ask(two, 'objects', { type: 'cm' }, admin))).toEqual([413, 'TooLarge', undefined]);
    expect((await ask(two, 'objects', { type: 'cm', limit: 5 }, admin)).body.items).toHaveLength(5);
  });
});

describe('access', () => {
  beforeAll(ensureWidgets);

  test('it takes the kubeconfig right', async () => {
    for (const what of ['types', 'objects', 'object', 'contents']) {
      const query = { type: 'ns', name: 'default' };
      const replies = await Promise.all([
        ask(one, what, query, editor),
        ask(one, what, query, viewer),
        ask(two, what, query),
      ]);
      expect(replies.map(({ status }) => status)).toEqual([200, 403, 403]);
    }
  });

  test("a control plane that names another's path is not entered, even by an admin", async () => {
    await sandbox.admin.create(CONTROL_PLANES, {
      metadata: { namespace: 'team-a', name: 'copy' },
      spec: { virtual: { clusterPath: two.clusterPath } },
    });
    for (const api of [owner, admin]) {
      const { body } = await ask({ path: cp('team-a', 'copy') }, 'types', {}, api);
      expect(body.error.message).toContain('does not hold the claim');
    }
  });

  test('an origin that is not configured is refused, and --read-only does not rotate', async () => {
    const bare = await startInProcess(sandbox.kubeconfig, ['--read-only']);
    const api = apiAs(bare.url, sandbox.tokens['platform-admin']);
    const replies = await Promise.all([ask(one, 'types', {}, api), api.post(`${one.path}/rotate`)]).finally(() =>
      bare.stop(),
    );
    expect(replies.map(({ body }) => body.error.code)).toEqual(['OriginNotAllowed', 'ReadOnly']);
  });

  test('search names only what the caller may read', async () => {
    const found = async (api, q: string) =>
      (await api.get(`/search?${new URLSearchParams({ q })}`)).body.items.map(({ kind, name }) => `${kind} ${name}`);
    await admin.post('/tenants', { name: 'team-b-labs' });
    await expect
      .poll(() => found(admin, 'team-b'))
      .toEqual(expect.arrayContaining(['control-plane two', 'tenant team-b-labs']));
    // Their own `copy` has that name in its path.
    expect(await found(owner, 'team-b')).toEqual(['control-plane copy']);
    expect(await found(owner, 'starter')).toEqual(['class starter']);
    expect(await found(owner, 'wd in one')).toEqual(['type widgets.a.example']);
    expect(await found(viewer, 'wd in one')).toEqual([]);
    expect(await found(owner, 'deploy in two')).toEqual([]);
  });
});

describe('rotation', () => {
  beforeAll(ensureWidgets);

  test('is for owners, and refuses where the account could not be replaced', async () => {
    expect((await editor.post(`${one.path}/rotate`)).body.error.message).toContain('/credentials in team-a');
    await one.client.patch(SERVICE_ACCOUNTS, ADMIN_ACCOUNT, { metadata: { finalizers: ['a.example/keep'] } });
    expect((await owner.post(`${one.path}/rotate`)).body.error.message).toMatch(/finalizer.*No token was revoked/);
    const { metadata } = await one.client.patch(SERVICE_ACCOUNTS, ADMIN_ACCOUNT, { metadata: { finalizers: null } });
    expect(metadata.deletionTimestamp).toBeUndefined();
  });

  test('ends the old kubeconfig and no other, and the new one works', async () => {
    expect(await statusWith(one.kubeconfig)).toBe(200);
    expect((await owner.post(`${one.path}/rotate`)).body).toMatchObject({ oldTokenRefused: true });
    const fresh = (await owner.get(`${one.path}/kubeconfig`)).text;
    expect(await Promise.all([one.kubeconfig, fresh, two.kubeconfig].map(statusWith))).toEqual([401, 200, 200]);
    expect(await resolved(one, 'wd')).toBe('a.example/v2 Namespaced dynamic');
  });
});

describe.concurrent('outages', () => {
  test('an unreachable URL says so, the other is used, and no connection stays open', async ({ expect }) => {
    const { cluster, user } = readKubeconfig((await owner.get(`${one.path}/kubeconfig`)).text);
    const [broken, working] = await Promise.all([
      startRelay(cluster.server, { broken: true }),
      startRelay(cluster.server),
    ]);
    const visit = (addresses: string[], authorities = [cluster['certificate-authority-data']]) =>
      new Explorer({ exploreTimeout: 20 }).visit({ uid: 'one', addresses, user, authorities }, (inside) =>
        inside.mapper(),
      );

    await expect(visit([broken.url])).rejects.toThrow('The control plane cannot be reached');
    await expect(visit([working.url], [undefined])).rejects.toThrow('certificate');
    expect((await visit([broken.url, working.url])).resolve('deploy').kind).toBe('Deployment');
    await expect.poll(working.connections).toBe(0);
  });

  test('a control plane that hangs says so, and meanwhile the rest answer', async () => {
    const pid = apiServerPid(sandbox, two.clusterPath);
    process.kill(pid, 'SIGSTOP');
    try {
      const { cluster, user } = readKubeconfig(two.kubeconfig);
      const access = {
        uid: 'two',
        addresses: [cluster.server],
        user,
        authorities: [cluster['certificate-authority-data']],
      };
      const byDefault = expect(new Explorer({}).visit(access, (inside) => inside.mapper())).rejects.toThrow(
        'within 4 s',
      );
      let waiting = true;
      const hung = Promise.all(['types', 'contents'].map((what) => ask(two, what, {}, admin))).finally(
        () => (waiting = false),
      );
      const others = await Promise.all([ask(one, 'types'), admin.get('/control-planes'), admin.get(two.path)]);
      expect([waiting, ...others.map(({ status }) => status)]).toEqual([true, 200, 200, 200]);
      for (const { status, body } of await hung)
        expect([status, body.error.message]).toEqual([503, 'The control plane did not answer within 20 s.']);
      await byDefault;
    } finally {
      process.kill(pid, 'SIGCONT');
    }
  });

  test('a rotation revokes nothing while the operator is not running', async ({ expect }) => {
    const operator = { namespace: 'kplane-system', name: OPERATOR_DEPLOYMENT };
    const scale = (replicas: number) => sandbox.admin.patch(kinds.DEPLOYMENTS, operator, { spec: { replicas } });
    const requestedAt = async () =>
      (await sandbox.admin.get(CONTROL_PLANES, { namespace: 'team-a', name: 'one' })).metadata.annotations[
        'planedeck.dev/credentials-requested-at'
      ];
    const client = clientFor((await owner.get(`${one.path}/kubeconfig`)).text);
    const { metadata } = await client.get(SERVICE_ACCOUNTS, ADMIN_ACCOUNT);
    const earlier = await requestedAt();
    await scale(0);
    const rotation = admin.post(`${one.path}/rotate`);
    await expect.poll(requestedAt).not.toBe(earlier);
    const first = await requestedAt();
    await expect.poll(requestedAt).not.toBe(first);
    const { id } = (await owner.get('/jobs')).body.items.find(({ kind }) => kind === 'rotation');
    expect((await editor.delete(`/jobs/${id}`)).status).toBe(404);
    expect((await owner.delete(`/jobs/${id}`)).status).toBe(200);
    expect((await rotation).body.error.message).toBe('The rotation was cancelled. No token was revoked.');
    expect((await client.get(SERVICE_ACCOUNTS, ADMIN_ACCOUNT)).metadata.uid).toBe(metadata.uid);
  });
});
