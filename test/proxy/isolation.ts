import { connect } from 'node:net';
import { once } from 'node:events';
import { OPEN_LIMITS } from '@/server/access/proxy/proxy';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS } from '@/lib/kube/resources';
import { apiAs, refusal } from '../support/api';
import { logged } from '../support/app';
import { kubectl } from '../support/kube';
import {
  access,
  admin,
  ask,
  editor,
  front,
  one,
  own,
  over,
  owner,
  PROTOCOLS,
  reader,
  replica,
  sandbox,
  startReplica,
  two,
  via,
  watch,
} from './world';

const NAMESPACE = '/api/v1/namespaces/default';

describe('isolation', () => {
  test.for(PROTOCOLS)(
    "over %s, no token, cookie or path spelling reaches another control plane, or the shared server's own paths",
    async (protocol) => {
      const given = via(replica, await access(editor, 'admin'));
      const granted = over(protocol, given)(given);
      const statusOf = async (given, path, options = {}) => {
        const { status, body } = await ask(given, path, options);
        expect(body).toMatchObject({ kind: 'Status', code: status });
        return status;
      };
      await ask(granted, NAMESPACE);
      const before = own.requests.length;

      const elsewhere = await Promise.all(
        ['/k8s/team-b/two', '/k8s/team-b/absent'].map((root) => ask(granted, NAMESPACE, { root })),
      );
      expect(elsewhere.map(({ status, text }) => [status, text.replace(/two|absent/, '')])).toEqual(
        Array(2).fill([403, elsewhere[0].text.replace('two', '')]),
      );
      for (const up of ['..', '%2e%2e', '%252e%252e', '.%2E', '..;', '..%2f..', '..\\..'])
        expect([up, await statusOf(granted, `/api/${up}/${up}/${up}/${two.clusterPath}/control-plane/api`)]).toEqual([
          up,
          400,
        ]);
      expect(await statusOf(granted, '//api')).toBe(400);
      for (const path of ['/metrics', '/debug/pprof/heap', `/clusters/${two.clusterPath}/control-plane/api`])
        expect(await statusOf(granted, path)).toBe(404);

      const login = (await apiAs(sandbox.url).post('/sign-in', { token: editor.token })).headers
        .get('set-cookie')
        .split(';')[0];
      const forged = granted.token.slice(0, -43) + 'A'.repeat(43);
      for (const token of [undefined, forged, editor.token, readKubeconfig(one.kubeconfig).user.token])
        expect(await statusOf({ ...granted, token }, NAMESPACE, { headers: { Cookie: login } })).toBe(401);
      expect((await apiAs(sandbox.url, granted.token).get('/session')).status).toBe(401);
      expect(
        own.requests.slice(before).filter(({ url }) => url.includes(two.clusterPath) || url.endsWith(NAMESPACE)),
      ).toEqual([]);
      expect(front.askedPaths()).toEqual([one.clusterPath]);
    },
  );

  test.for(PROTOCOLS.flatMap((near) => PROTOCOLS.map((far) => [near, far])))(
    "from %s to %s, no header of the client's names a user or removes the credential, and no body passes for a request",
    async ([near, far]) => {
      own.offerHttp2(far === 'HTTP/2');
      onTestFinished(() => own.offerHttp2(true));
      const through = far === 'HTTP/2' ? replica : await startReplica();
      if (through !== replica) onTestFinished(through.stop);
      const given = via(through, await access(editor, 'admin'));
      const granted = over(near, given)(given);
      const headers = {
        Connection: 'Authorization',
        'X-Remote-User': 'root',
        'X-Remote-Group': 'system:masters',
        Cookie: 'a=b',
        'X-Forwarded-Uri': '/x',
        Host: 'other.example',
      };
      expect((await ask(granted, `${NAMESPACE}?marked`, { headers, servername: 'localhost' })).status).toBe(200);
      const marked = own.requests.findLast(({ url }) => url.endsWith('?marked'));
      expect(marked.isHttp1).toBe(far === 'HTTP/1.1');
      expect(marked.headers).toEqual({
        authorization: expect.stringMatching(/^Bearer ey/),
        ...(marked.isHttp1 && { connection: 'keep-alive' }),
        ...(near === 'HTTP/2' && { 'content-length': '0' }),
        host: new URL(own.url).host,
      });

      const body = 'GET /smuggled HTTP/1.1\r\nHost: a\r\n\r\n';
      for (const method of ['DELETE', 'OPTIONS', 'GET']) {
        await ask(granted, `${NAMESPACE}/configmaps/absent`, {
          method,
          body,
          headers: { 'Transfer-Encoding': 'chunked' },
        });
        expect(
          own.requests.findLast((each) => each.method === method && each.url.endsWith('/absent')).headers[
            'content-length'
          ],
        ).toBe(String(body.length));
      }
      const upgrade = { Connection: 'Upgrade', Upgrade: 'SPDY/3.1' };
      const refused = await ask(given, `${NAMESPACE}/pods/other/exec`, { method: 'POST', headers: upgrade, body });
      expect([refused.status, refused.headers.connection, refused.headers['set-cookie']]).toEqual([
        400,
        'close',
        undefined,
      ]);
      expect([own.strays, own.requests.filter(({ url }) => url === '/smuggled')]).toEqual([[], []]);
    },
  );

  test("nothing that a tenant's server answers can run or stay on the dashboard's origin", async () => {
    const { text, headers } = await ask(
      via(replica, await access(editor, 'admin')),
      `${NAMESPACE}/services/hostile/proxy/`,
    );
    expect([text, headers['content-security-policy'], headers['x-content-type-options']]).toEqual([
      '<script>alert(1)</script>',
      "sandbox; default-src 'none'",
      'nosniff',
    ]);
    expect(Object.keys(headers).filter((name) => /cookie|location|redirect|access-control/.test(name))).toEqual([]);
  });

  test("a tenant's own binding of every ServiceAccount does not raise view", async () => {
    const binding = await one.client.create(
      CLUSTER_ROLE_BINDINGS,
      bindRole('cluster-admin', { kind: 'Group', name: 'system:serviceaccounts' }),
    );
    onTestFinished(() => one.client.delete(CLUSTER_ROLE_BINDINGS, binding.metadata));
    const granted = await access(reader, 'view');
    for (const path of ['/api/v1/secrets', '/api/v1/watch/secrets', '/api/v1/%73ecrets'])
      expect((await ask(granted, path)).status).toBe(403);
  });

  test('a token is listed and revoked only through its own control plane, by its holder or an owner', async () => {
    const [theirs, editors] = [await access(admin, 'admin', {}, two), await access(editor, 'view')];
    expect((await owner.delete(`${one.path}/access/${theirs.id}`)).status).toBe(404);
    expect((await reader.delete(`${one.path}/access/${editors.id}`)).status).toBe(404);
    const ids = async (api) =>
      (await api.get(`${one.path}/access`)).body.items
        .map(({ id }) => id)
        .filter((id) => [theirs.id, editors.id].includes(id));
    expect([await ids(owner), await ids(editor), await ids(reader)]).toEqual([[editors.id], [editors.id], []]);
    expect((await ask(theirs, NAMESPACE)).status).toBe(200);

    const people = (await owner.get(`${one.path}/entitlements`)).body.items.map(
      ({ subject, level }) => `${subject.name} ${level}`,
    );
    expect(people).toEqual(['editor admin', 'owner admin', 'platform-admin admin', 'reader view']);
  });

  test("one holder's open requests are limited, and none stays counted once its client has gone", async () => {
    const [greedy, other] = [via(replica, await access(editor, 'admin')), via(replica, await access(owner, 'admin'))];
    const { holder } = OPEN_LIMITS;
    OPEN_LIMITS.holder = 2;
    onTestFinished(() => void (OPEN_LIMITS.holder = holder));
    const proxy = replica.proxy;

    const { port, pathname } = new URL(greedy.cluster.server);
    const pipelined = connect(Number(port), '127.0.0.1');
    pipelined.write(
      `GET ${pathname}/api/v1/configmaps?watch=true HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${greedy.token}\r\n\r\n`.repeat(
        3,
      ),
    );
    await once(pipelined, 'data');
    const second = await watch(greedy);
    const refused = await ask(greedy, NAMESPACE);
    expect([refused.status, refused.headers['retry-after'], (await ask(other, NAMESPACE)).status]).toEqual([
      429,
      '1',
      200,
    ]);
    pipelined.destroy();
    second.close();
    await expect.poll(() => proxy.openRequests).toBe(0);

    await expect(ask(greedy, NAMESPACE, { ca: undefined })).rejects.toThrow('certificate');
    expect((await ask(greedy, '/sign-in', { root: '' })).status).toBe(404);
    expect((await ask(greedy, NAMESPACE)).status).toBe(200);
  });

  test('streams count as open requests, are measured and logged, and the dashboard stays off the own certificate', async () => {
    const given = via(replica, await access(editor, 'admin'));
    const granted = over('HTTP/2', given)(given);
    const { holder } = OPEN_LIMITS;
    OPEN_LIMITS.holder = 2;
    onTestFinished(() => void (OPEN_LIMITS.holder = holder));
    await Promise.all([watch(granted), watch(granted)]);
    const refusals = async () =>
      (await replica.metrics.requests.get()).values.find(
        ({ metricName, labels }) => metricName.endsWith('_count') && labels.status === 429,
      )?.value ?? 0;
    const before = await refusals();

    const { status, headers } = await ask(granted, NAMESPACE);
    expect([status, replica.proxy.openRequests]).toEqual([429, 2]);
    await expect.poll(refusals).toBe(before + 1);
    expect(logged.text).toMatch(new RegExp(`${headers['x-request-id']}.* status=429 .* client="127.0.0.1"`));
    expect((await ask(granted, '/sign-in', { root: '' })).status).toBe(404);
    granted.connection().destroy();
    await expect.poll(() => replica.proxy.openRequests).toBe(0);
  });

  test('lifetimes and numbers of tokens are capped', async () => {
    const make = (body) => admin.post(`${two.path}/access`, { level: 'admin', ...body });
    for (const body of [{ expiresIn: 86_401 }, { name: 'long', expiresIn: 366 * 86_400 }, { expiresIn: 0 }])
      expect(refusal(await make(body))).toEqual([422, 'Invalid', 'expiresIn']);
    const burst = await Promise.all(Array.from({ length: 22 }, (_, index) => make({ name: `ci-${index}` })));
    expect(burst.filter(({ status }) => status !== 201).map(({ status }) => status)).toEqual([409, 409]);
    expect(refusal(await make({ name: burst.find(({ status }) => status === 201).body.name }))).toEqual([
      409,
      'AlreadyExists',
      'name',
    ]);

    const oldest = (await make({})).body;
    await Promise.all(Array.from({ length: 50 }, () => make({})));
    const { items } = (await admin.get(`${two.path}/access`)).body;
    expect([items.length, items.some(({ id }) => id === oldest.id)]).toEqual([70, false]);
  });

  test('a namespace named clusters is refused however it is sent, and any other is made', async () => {
    const granted = await access(editor, 'admin');
    const run = (line, input = '') => kubectl(granted.kubeconfig, line.split(' '), input);
    const manifest = (name) => JSON.stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
    const WHY = /namespace named \\?"clusters\\?".*share its objects.*Choose another name/;
    for (const [line, input] of [
      ['create namespace clusters'],
      ['create -f -', manifest('clusters')],
      ['apply -f -', manifest('clusters')],
      ['apply --server-side -f -', manifest('clusters')],
    ])
      expect(await run(line, input)).toEqual({ ok: false, output: expect.stringMatching(WHY) });

    const send = (method, path, type, body) =>
      ask(granted, `/api/v1/namespaces${path}`, { method, headers: { 'Content-Type': type }, body });
    const twice = '{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"clusters"},"metadata":{}}';
    // An envelope around an object, whose metadata holds only the name.
    const protobuf = 'k8s\0\n\x0f\n\x02v1\x12\tNamespace\x12\x0c\n\n\n\x08clusters';
    for (const request of [
      ['POST', '/', 'application/yaml', 'apiVersion: v1\nkind: Namespace\nmetadata: {name: "\\x63lusters"}\n'],
      ['POST', '', 'application/json', twice],
      ['POST', '', 'application/vnd.kubernetes.protobuf', protobuf],
      ['PUT', '/%63lusters', 'application/json', manifest('clusters')],
    ])
      expect(await send(...request)).toMatchObject({ status: 403, text: expect.stringMatching(WHY) });
    expect((await run('get namespace clusters')).output).toContain('not found');

    expect(await run('create namespace clusters-2')).toEqual({ ok: true, output: 'namespace/clusters-2 created\n' });
    expect((await run('create namespace clusters-2')).output).toContain('already exists');
    expect((await send('POST', '', 'application/json', '{')).status).toBe(400);
    expect(await run('apply --server-side -f -', manifest('clusters-3'))).toMatchObject({ ok: true });
    expect(await run('create configmap clusters')).toMatchObject({ ok: true });
    await expect
      .poll(async () => (await owner.get('/activity?namespace=team-a&limit=200')).text)
      .toMatch(/created namespaces\/clusters-2.*tried to create namespaces\/clusters, and got 403/);
  });

  test("behind a public URL the kubeconfig names that, and so does a member's download", async () => {
    const ca = join(sandbox.directory, 'pki', 'ca.crt');
    const behind = await startReplica('--public-url=https://deck.example.com', '--public-ca', ca);
    onTestFinished(behind.stop);
    const api = apiAs(behind.url, editor.token);
    const { cluster, token } = await access(api, 'admin');
    expect(cluster).toEqual({
      server: 'https://deck.example.com/k8s/team-a/one',
      'certificate-authority-data': readFileSync(ca, 'base64'),
    });
    // As an Ingress sends it on.
    expect(
      (await fetch(`${behind.url}/k8s/team-a/one${NAMESPACE}`, { headers: { Authorization: `Bearer ${token}` } }))
        .status,
    ).toBe(200);

    expect(readKubeconfig((await api.get(`${one.path}/kubeconfig`)).text).cluster).toEqual(cluster);
    expect((await api.get(`${one.path}/types`)).status).toBe(200);
    expect((await apiAs(behind.url, sandbox.tokens['platform-admin']).get(`${one.path}/kubeconfig`)).status).toBe(200);
  });
});
