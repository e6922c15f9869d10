import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { CoreV1Api, Watch } from '@kubernetes/client-node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { ADMIN_ACCOUNT_USER } from '@/lib/kplane';
import { CONFIG_MAPS, resource, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { apiAs, cp } from '../support/api';
import { findHelm, helm } from '../support/chart';
import { removeDirectory, scratchDirectory } from '../support/cli';
import { addCrd } from '../support/inside';
import { kubectl } from '../support/kube';
import {
  access,
  admin,
  ask,
  begin,
  editor,
  front,
  inLibrary,
  one,
  own,
  owner,
  reader,
  replica,
  sandbox,
  startReplica,
  two,
  userOf,
  via,
  viewer,
  watch,
} from './world';

const CONFIG = '/api/v1/namespaces/default/configmaps';
const actions = async (api, query = '') =>
  (await api.get(`/activity?namespace=team-a&limit=200&${query}`)).body.items.map(({ action }) => action);

describe('admin access', () => {
  test('kubectl applies, a watch sees each change, and the activity says who did what', async () => {
    const granted = await access(editor, 'admin');
    expect(Date.parse(granted.expiresAt) - Date.parse(granted.createdAt)).toBe(12 * 3600_000);
    const run = (line, input = '') => kubectl(granted.kubeconfig, line.split(' '), input);
    const stream = await watch(granted);
    onTestFinished(stream.close);

    const applied = JSON.stringify({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'settings' },
      data: { a: 'b' },
    });
    expect(await run('create configmap settings')).toEqual({ ok: true, output: 'configmap/settings created\n' });
    for (const [line, input] of [
      ['apply --server-side -f -', applied],
      ['delete configmap settings --dry-run=server'],
      ['delete configmap settings'],
      ['create secret generic db --from-literal=password=hunter2'],
      ['get secret db'],
    ])
      expect(await run(line, input)).toMatchObject({ ok: true });
    await expect
      .poll(() => stream.text.match(/(?<="type":")\w+(?=".*"name":"settings")/g))
      .toEqual(['ADDED', 'MODIFIED', 'DELETED']);

    await expect
      .poll(() => actions(owner, `source=kubectl&user=${userOf('editor')}`))
      .toEqual([
        'read secrets/db in default',
        'created secrets/db in default',
        'deleted configmaps/settings in default',
        'checked whether they could delete configmaps/settings in default (dry run)',
        'patched configmaps/settings in default',
        'created configmaps/settings in default',
      ]);
    expect(await actions(owner, 'source=kubectl&user=nobody')).toEqual([]);
    expect([(await actions(reader, 'source=kubectl')).length, await actions(viewer, 'source=kubectl')]).toEqual([
      4,
      [],
    ]);
    expect(sandbox.cli.stderr).toMatch(
      /kubectl .*user="system:serviceaccount:people:editor".* verb="delete".* objectName="settings"/,
    );

    await expect.poll(async () => (await viewer.get(cp('team-a'))).body.items[0].lastUsedAt).toMatch(/^20/);
    expect((await editor.get(`${one.path}/access`)).body.items).toMatchObject([
      { id: granted.id, lastUsedAt: expect.any(String) },
    ]);
    const stored = await Promise.all(
      [SECRETS, CONFIG_MAPS].map((kind) => sandbox.admin.list(kind, { namespace: STATE_NAMESPACE })),
    );
    const grants = stored[0].items.map(({ data }) => atob(data.grant ?? '')).join();
    expect(grants).toContain(granted.id);
    for (const secret of [granted.token.slice(-43), 'hunter2', btoa('hunter2')])
      expect(JSON.stringify(stored) + grants + sandbox.cli.stderr).not.toContain(secret);
  });

  test('it may impersonate its own account, as Argo CD must, and nobody else', async () => {
    const { kubeconfig } = await access(editor, 'admin');
    const as = (...flags) => kubectl(kubeconfig, ['get', '--raw', CONFIG, ...flags]);
    expect(await as(`--as=${ADMIN_ACCOUNT_USER}`)).toMatchObject({ ok: true });
    expect(await as('--as=ada')).toEqual({ ok: false, output: expect.stringContaining(ADMIN_ACCOUNT_USER) });
  });

  test('a record of use that cannot be read makes the last use unknown, and not never', async () => {
    const ref = { namespace: STATE_NAMESPACE, name: `usage-${one.clusterPath}` };
    await expect.poll(() => sandbox.admin.get(CONFIG_MAPS, ref)).toBeDefined();
    const { data } = await sandbox.admin.get(CONFIG_MAPS, ref);
    const idle = async () => (await owner.get(`${cp('team-a')}?idleFor=1`)).body.items.map(({ name }) => name);
    await expect.poll(idle).toContain('one');

    await sandbox.admin.patch(CONFIG_MAPS, ref, { data: { usage: '{' } });
    onTestFinished(async () => void (await sandbox.admin.patch(CONFIG_MAPS, ref, { data })));
    await expect.poll(async () => (await owner.get(one.path)).body.lastUseUnknown).toBe(true);
    expect((await owner.get(cp('team-a'))).body.items[0]).toMatchObject({ name: 'one', lastUseUnknown: true });
    expect(await idle()).not.toContain('one');
    expect((await owner.get(`${one.path}/access`)).body.incomplete).toBe(true);
    const { items } = (await admin.get('/status')).body;
    expect(items.find(({ id }) => id === 'shared-kubeconfig')).toMatchObject({
      level: 'warning',
      details: ['team-a/one: unknown, since its record cannot be read'],
    });
    expect((await admin.get(two.path)).body.lastUseUnknown).toBeUndefined();
  });

  test('Helm installs, upgrades and uninstalls a chart', async ({ skip }) => {
    if (!(await findHelm())) skip();
    const directory = scratchDirectory();
    onTestFinished(() => removeDirectory(directory));
    const [chart, file] = ['chart', 'kubeconfig'].map((name) => join(directory, name));
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
    writeFileSync(
      join(chart, 'templates', 'shop.yaml'),
      'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: shop\ndata:\n  size: {{ .Values.size }}\n',
    );
    writeFileSync(file, (await access(owner, 'admin', { name: 'helm' })).kubeconfig, { mode: 0o600 });
    const shop = () => one.client.get(CONFIG_MAPS, { namespace: 'default', name: 'shop' });

    for (const size of ['small', 'large']) {
      expect(await helm(['upgrade', '--install', 'shop', chart, '--wait'], { size }, file)).toMatchObject({ ok: true });
      expect((await shop()).data).toEqual({ size });
    }
    expect(await helm(['uninstall', 'shop'], undefined, file)).toMatchObject({ ok: true });
    expect(await shop()).toBeUndefined();
    await expect.poll(() => actions(owner, 'user=token:helm')).toContain('deleted configmaps/shop in default');
  });

  test('kubectl exec works, and so does an upgrade to SPDY', async () => {
    const granted = via(replica, await access(editor, 'admin'));
    await one.client.create(SERVICE_ACCOUNTS, { metadata: { namespace: 'default', name: 'default' } });
    await one.client.create(resource('v1', 'Pod', 'pods'), {
      metadata: { namespace: 'default', name: 'web' },
      spec: { containers: [{ name: 'web', image: 'web' }] },
    });
    expect(await kubectl(granted.kubeconfig, ['exec', 'web', '--', 'date', '-u'])).toEqual({
      ok: true,
      output: 'ran date -u\n',
    });

    const headers = { Connection: 'Upgrade', Upgrade: 'SPDY/3.1' };
    const [answer, socket] = await once(
      begin(granted, '/api/v1/namespaces/default/pods/echo/portforward', { method: 'POST', headers }).end(),
      'upgrade',
    );
    expect([answer.headers['x-stream-protocol-version'], answer.headers['set-cookie']]).toEqual([
      'v4.channel.k8s.io',
      undefined,
    ]);
    const sent = 'x'.repeat(3_000_000);
    let received = '';
    socket
      .on('data', (chunk) => (received += chunk))
      .on('error', () => undefined)
      .write(sent);
    await expect.poll(() => received.length).toBe(sent.length);

    await editor.delete(`${one.path}/access/${granted.id}`);
    await expect.poll(() => socket.destroyed).toBe(true);
    await expect.poll(() => actions(owner)).toContain('connected to pods/web/exec in default');
  });

  test.for([
    ['personal', {}],
    ['named', { name: 'library' }],
  ])(
    'the Kubernetes client library writes and watches with a %s kubeconfig, until it is revoked',
    async ([name, more]) => {
      const granted = await access(owner, 'admin', more);
      const config = inLibrary(granted.kubeconfig);
      const core = config.makeApiClient(CoreV1Api);
      const { metadata } = await core.listNamespacedConfigMap({ namespace: 'default' });
      const seen = [];
      const query = { resourceVersion: metadata.resourceVersion, fieldSelector: `metadata.name=${name}` };
      await new Watch(config).watch(
        CONFIG,
        query,
        (type) => seen.push(type),
        () => seen.push('ended'),
      );

      await core.createNamespacedConfigMap({ namespace: 'default', body: { metadata: { name }, data: { a: 'b' } } });
      expect((await one.client.get(CONFIG_MAPS, { namespace: 'default', name })).data).toEqual({ a: 'b' });
      await core.deleteNamespacedConfigMap({ namespace: 'default', name });
      await expect.poll(() => seen).toEqual(['ADDED', 'DELETED']);

      await owner.delete(`${one.path}/access/${granted.id}`);
      await expect.poll(() => seen.at(-1)).toBe('ended');
      await expect(core.listNamespace()).rejects.toMatchObject({ code: 401 });
    },
  );

  test('a client that offers HTTP/2 with each request is served all the same', async () => {
    const headers = { Connection: 'Upgrade, HTTP2-Settings', Upgrade: 'h2c', 'HTTP2-Settings': '' };
    expect((await ask(await access(editor, 'admin'), CONFIG, { headers })).body.kind).toBe('ConfigMapList');
    const outgoing = request(`${sandbox.url}/api/v1/name-previews`, {
      method: 'POST',
      headers: { ...headers, Authorization: `Bearer ${editor.token}` },
    });
    const [answer] = await once(outgoing.end(JSON.stringify({ namespace: 'team-a', name: 'x' })), 'response');
    expect(answer.resume().statusCode).toBe(200);
  });
});

describe('view access, behind the front that ignores impersonation', () => {
  let granted;
  const run = (line) => kubectl(granted.kubeconfig, line.split(' '));

  test('a token whose only request was refused counts as used', async () => {
    const refused = via(replica, await access(reader, 'view'));
    expect((await ask(refused, '/api/v1/secrets')).status).toBe(403);
    const listed = async () => (await reader.get(`${one.path}/access`)).body.items.find(({ id }) => id === refused.id);
    await expect.poll(async () => (await listed()).lastUsedAt).toMatch(/^20/);
  });

  test('it reads built-in types and a custom type added later, and nothing else gets through', async () => {
    granted = via(replica, await access(reader, 'view'));
    expect(await run('get deployments,configmaps,clusterroles -A')).toMatchObject({ ok: true });
    front.habits.discovery = 'everybody';
    const apples = await addCrd(one.client, 'Apple', 'one.example');
    await one.client.create(apples, { metadata: { namespace: 'default', name: 'gala' } });
    expect(await run('get apples -o name')).toEqual({ ok: true, output: 'apple.one.example/gala\n' });

    for (const line of [
      'get secrets',
      'delete apple gala',
      'label apple gala a=b',
      'create configmap no',
      'create token default',
      'exec web -- id',
    ])
      expect(await run(line), line).toEqual({ ok: false, output: expect.stringContaining('This is read-only access') });
    expect(await run('delete apple gala --as=admin')).toEqual({
      ok: false,
      output: expect.stringContaining('does not pass on --as'),
    });
    await expect
      .poll(() => actions(owner, `user=${userOf('reader')}`))
      .toContain('tried to list secrets in default, and got 403');
  });

  test('RBAC inside holds the token that goes upstream to the same', async () => {
    await ask(granted, CONFIG);
    const token = own.requests.at(-1).headers.authorization.replace('Bearer ', '');
    const direct = {
      token,
      cluster: {
        ...readKubeconfig(one.kubeconfig).cluster,
        server: `${front.serviceUrl}/clusters/${one.clusterPath}/control-plane`,
      },
    };
    const APPLE = '/apis/one.example/v1/namespaces/default/apples/gala';
    const calls = [
      ['GET', CONFIG, 200],
      ['GET', APPLE, 200],
      ['DELETE', APPLE, 403],
      ['POST', CONFIG, 403],
      ['GET', '/api/v1/secrets', 403],
      ['POST', '/api/v1/namespaces/default/serviceaccounts/default/token', 403],
      ...['exec', 'attach', 'portforward', 'proxy'].map((way) => [
        'GET',
        `/api/v1/namespaces/default/pods/web/${way}`,
        403,
      ]),
    ];
    for (const [method, path, status] of calls)
      expect([method, path, (await ask(direct, path, { method })).status]).toEqual([method, path, status]);
  });

  test('a reader explores all but Secrets and gets no more, and a viewer gains nothing', async () => {
    const statuses = async (api) => [
      (await api.get(`${one.path}/objects?type=configmaps`)).status,
      (await api.get(`${one.path}/objects?type=secrets`)).status,
      (await api.get(`${one.path}/object?type=secret&namespace=default&name=db`)).status,
      (await api.get(`${one.path}/kubeconfig`)).status,
      ...(
        await Promise.all(
          [{ level: 'view' }, { level: 'admin' }, { level: 'view', name: 'guest' }].map((body) =>
            api.post(`${one.path}/access`, body),
          ),
        )
      ).map(({ status }) => status),
    ];
    expect(await statuses(reader)).toEqual([200, 403, 403, 403, 201, 403, 403]);
    expect(await statuses(viewer)).toEqual(Array(7).fill(403));
    expect((await editor.post(`${one.path}/access`, { level: 'view', name: 'guest' })).status).toBe(403);
  });

  test.for(['open-custom-resources', 'always-allow'])('it is refused on a server that is %s', async (build) => {
    front.habits.build = build;
    const fresh = await startReplica();
    onTestFinished(() => ((front.habits.build = 'current'), fresh.stop()));
    const reply = await apiAs(fresh.url, reader.token).post(`${one.path}/access`, { level: 'view' });
    expect([reply.status, reply.body.error]).toMatchObject([
      409,
      { code: 'ViewUnenforced', message: expect.stringContaining('no credentials') },
    ]);
    expect((await ask(via(fresh, granted), CONFIG)).body).toMatchObject({
      kind: 'Status',
      message: reply.body.error.message,
    });
  });
});
