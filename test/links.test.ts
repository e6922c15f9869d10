import { request } from 'node:http';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { PROXY_ROOT } from '@/lib/access/request';
import { CONTRACT } from '@/lib/contract/contract';
import { switchUrl } from '@/lib/links/link';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { LANES } from '@/server/app/user-limits';
import { KubeError } from '@/server/kube/errors';
import { waitUntil } from '@/server/process/timing';
import { ACCESS, VICTIM } from './access-table';
import { installAll } from './support/installed';
import { addTenant } from './support/kube';
import { CLIENT_SECRET, signInAt, startProvider } from './support/provider';
import { borrowCluster } from './support/shared';

/* Dev and prod are linked behind https and share an identity provider. `lab` is on loopback, and `alone` has no link. */

const [DEV, PROD, LAB] = ['https://dev.deck.test', 'https://prod.deck.test', 'http://127.0.0.1:1'];
const LISTS = ['/control-planes', '/control-planes.csv', '/findings', '/events'];
const FROM_DEV = { origin: DEV, 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'empty' };
const NAVIGATION = { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'document' };
let cluster, provider, dev, prod, lab, alone, cookie;

/** Sends exactly this path and these headers, which `fetch` would not. A stream is left open until the test ends. */
function send(app, line: string, headers = {}, body = undefined) {
  const [method, path] = line.split(' ');
  const { hostname, port, host } = new URL(app.url);
  const options = { hostname, port, method, path, agent: false, headers: { host: app.host ?? host, ...headers } };
  return new Promise((resolve, reject) => {
    const outgoing = request(options, (reply) => {
      const answer = { status: reply.statusCode, headers: reply.headers, text: '' };
      reply.on('data', (chunk) => (answer.text += chunk)).on('end', () => resolve(answer));
      if (reply.headers['content-type'] !== 'text/event-stream') return;
      streams.push(outgoing);
      resolve(answer);
    });
    outgoing.on('error', reject).end(body && JSON.stringify(body));
  });
}
const streams = [];
const corsOf = ({ headers }) => Object.keys(headers).filter((name) => name.startsWith('access-control-'));
const cookiesOf = ({ headers }) => headers['set-cookie'].map((each) => each.split(';')[0]);
const signIn = (app, user: string) => send(app, 'POST /api/v1/sign-in', {}, { token: cluster.tokens[user] });

beforeAll(async () => {
  cluster = await borrowCluster(installAll);
  const { pki, apiServer } = cluster.kubernetes;
  provider = await startProvider(pki, { groups: {}, clients: { dev: DEV, prod: PROD }, trustsClients: true });
  const start = async (name, origin, link) => ({
    host: new URL(origin).host,
    ...(await cluster.app(
      [
        ...['--name', name, '--public-url', origin, '--link', link],
        ...['--shared-api-url', apiServer.url, '--external-api-url', apiServer.url],
        ...['--oidc-issuer', provider.issuer, '--oidc-client-id', name, '--oidc-client-secret', CLIENT_SECRET],
        ...['--oidc-ca', pki.caFile, '--oidc-impersonate'],
      ],
      { kubeconfig: cluster.kubeconfigs.admin },
    )),
  });
  await addTenant(cluster.admin, VICTIM.namespace, { viewer: 'viewer' });
  [dev, prod, lab, alone] = await Promise.all([
    start('dev', DEV, `prod=${PROD}`),
    start('prod', PROD, `dev=${DEV}`),
    cluster.app(['--read-only', '--name=lab', '--colour=pink', `--link=other=${LAB}`]),
    cluster.app(['--read-only']),
  ]);
  const { namespace, name } = VICTIM;
  const endpoint = 'https://me:hunter2@elsewhere.invalid/clusters/other/control-plane?token=hunter2';
  await cluster.admin.create(ENDPOINTS, { metadata: { namespace, name }, spec: { endpoint } });
  await cluster.admin.create(CONTROL_PLANES, { metadata: { namespace, name }, spec: { endpointRef: { name } } });
  [cookie] = cookiesOf(await signIn(prod, 'admin'));
  await waitUntil(name, async () => (await send(prod, 'GET /api/v1/control-planes', { cookie })).text.includes(name));
});
afterEach(() => streams.splice(0).forEach((stream) => stream.destroy()));
afterAll(async () => {
  provider?.stop();
  await cluster?.stop();
});

describe("a linked Planedeck's page", () => {
  test.each(LISTS)('reads %s, and its refusal', async (path) => {
    const shared = { 'access-control-allow-origin': DEV, 'access-control-allow-credentials': 'true', vary: 'Origin' };
    const line = `GET /api/v1${path}`;
    expect(await send(prod, line, { ...FROM_DEV, cookie })).toMatchObject({ status: 200, headers: shared });
    expect(await send(prod, line, FROM_DEV)).toMatchObject({ status: 401, headers: shared });
    const own = await send(prod, line, { cookie });
    expect([own.status, own.headers.vary, corsOf(own)]).toEqual([200, 'Origin', []]);
  });

  test('reads only what its visitor may', async () => {
    const [theirs] = cookiesOf(await signIn(prod, 'stranger'));
    const { text } = await send(prod, 'GET /api/v1/control-planes', { ...FROM_DEV, cookie: theirs });
    expect(JSON.parse(text)).toMatchObject({ items: [], forbidden: true });
  });

  test("can do nothing else with an admin's cookie, in the whole contract", async () => {
    const authenticate = vi.spyOn(prod.auth, 'authenticate');
    onTestFinished(() => authenticate.mockRestore());
    const ways = {
      fetch: FROM_DEV,
      form: { ...NAVIGATION, origin: DEV },
      'form without a referrer': { ...NAVIGATION, origin: 'null' },
      image: { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'image' },
      frame: { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' },
      link: NAVIGATION,
    };
    const passed = [];
    for (const { route } of Object.values(CONTRACT)) {
      const { body, query = '', at = {} } = ACCESS[route][3] ?? {};
      const [method, template] = route.split(' ');
      const path = `/api/v1${template.replace(/\{(\w+)\}/g, (_, name) => at[name] ?? VICTIM[name])}${query}`;
      const attempts = [
        ...Object.entries(ways).map(([way, headers]) => [way, method, headers, body]),
        ['preflight', 'OPTIONS', { ...FROM_DEV, 'access-control-request-method': method }],
        ['head', 'HEAD', FROM_DEV],
      ];
      for (const [way, verb, headers, sent] of attempts) {
        const reply = await send(prod, `${verb} ${path}`, { ...headers, cookie }, sent);
        const isRefused = reply.status === 403 && (verb === 'HEAD' || reply.text.includes('CrossOrigin'));
        if (!isRefused || corsOf(reply).length > 0) passed.push(`${way}: ${route}`);
      }
    }
    const ofLists = (way) => LISTS.map((path) => `${way}GET ${path}`);
    expect(passed.sort()).toEqual(
      [
        ...['fetch: ', 'form: '].flatMap((way) => [...ofLists(way), `${way}GET /link`]),
        'form without a referrer: GET /link',
        ...['link', 'oidc', 'oidc/callback'].map((step) => `link: GET /sign-in/${step}`),
      ].sort(),
    );
    const calls = authenticate.mock.calls.map(([, via]) => via).filter(Boolean);
    expect(new Set(calls)).toEqual(new Set(ofLists('')));
  });

  test.each([
    '/',
    '/sign-in?switch=1',
    '/control-planes',
    '/cli/planedeck.tgz',
    '/api/v1/findings/',
    '/api/v1/findings/../session',
    '/api/v1/findings/%2e%2e/session',
    '/api/v1/findings#/../session',
  ])('cannot fetch %s', async (path) => {
    const reply = await send(prod, `GET ${path}`, { ...FROM_DEV, cookie });
    expect([reply.status, corsOf(reply)]).toEqual([403, []]);
  });

  test('gets nothing from the proxy', async () => {
    const reply = await send(prod, `GET ${PROXY_ROOT}${VICTIM.namespace}/${VICTIM.name}/api`, { ...FROM_DEV, cookie });
    expect([reply.status, corsOf(reply)]).toEqual([401, []]);
  });

  test("is told neither a URL's credentials nor the words of an outage", async () => {
    const read = (path, headers = FROM_DEV) => send(prod, `GET /api/v1${path}`, { ...headers, cookie });
    await expect.poll(async () => (await read('/findings')).text).toContain('EndpointPathMismatch');
    for (const path of LISTS) expect((await read(path)).text).not.toContain('hunter2');

    const outage = new KubeError('service', 0, { message: 'The credential plugin printed hunter2' });
    const authenticate = vi.spyOn(prod.auth, 'authenticate').mockRejectedValue(outage);
    onTestFinished(() => authenticate.mockRestore());
    expect((await read('/findings', {})).text).toContain('hunter2');
    const reply = await read('/findings');
    expect(reply).toMatchObject({ status: 503, headers: { 'access-control-allow-origin': DEV } });
    expect(JSON.parse(reply.text)).toEqual({
      error: { code: 'Unavailable', message: 'It cannot answer at the moment. Its own pages say why.' },
    });
  });

  test("shares its visitor's limit on streams", async () => {
    const [theirs] = cookiesOf(await signIn(prod, 'viewer'));
    const open = (headers) => send(prod, 'GET /api/v1/events', { ...headers, cookie: theirs });
    const opened = await Promise.all(Array.from({ length: LANES.stream.atOnce }, () => open(FROM_DEV)));
    expect(new Set(opened.map(({ status }) => status))).toEqual(new Set([200]));
    expect((await open({})).status).toBe(429);
    expect(await open(FROM_DEV)).toMatchObject({
      status: 429,
      headers: { 'retry-after': '1', 'access-control-expose-headers': expect.stringContaining('Retry-After') },
    });
  });
});

describe('GET /link', () => {
  const ask = async (app, headers) => JSON.parse((await send(app, 'GET /api/v1/link', headers)).text);

  test('tells a linked page the name, the colour, the client and whether cookies can arrive', async () => {
    const reply = await ask(prod, FROM_DEV);
    const client = expect.stringMatching(/^[0-9a-f]{64}$/);
    expect(reply).toEqual({ version: 1, isLinked: true, name: 'prod', colour: 'green', isSameSite: true, client });
    expect(await ask(prod, { 'sec-fetch-site': 'same-origin' })).toEqual(reply);
    expect((await ask(dev, {})).client).not.toBe(reply.client);
    expect(await ask(lab, { origin: LAB, 'sec-fetch-site': 'cross-site' })).toEqual({
      version: 1,
      isLinked: true,
      name: 'lab',
      colour: 'pink',
      isSameSite: false,
    });
  });

  test.each(['https://other.deck.test', 'http://dev.deck.test', `${DEV}:8443`, `${DEV}.other.test`, 'null'])(
    'tells %s only that it is not linked, and the lists refuse it',
    async (origin) => {
      for (const app of [prod, alone]) {
        const reply = await send(app, 'GET /api/v1/link', { origin });
        expect(JSON.parse(reply.text)).toEqual({ version: 1, isLinked: false });
        expect(corsOf(reply).map((name) => reply.headers[name])).toEqual(['*']);
        const list = await send(app, 'GET /api/v1/control-planes', { origin, cookie });
        expect([list.status, corsOf(list)]).toEqual([403, []]);
      }
    },
  );
});

test('pages may reach the linked origins, and without a link nothing changes', async () => {
  const policyOf = async (app) => (await send(app, 'GET /sign-in')).headers['content-security-policy'].split('; ');
  const reaching = (policy) => policy.filter((rule) => /https?:|^(img|connect)-src/.test(rule));
  expect(reaching(await policyOf(prod))).toEqual([`img-src 'self' data: ${DEV}`, `connect-src 'self' ${DEV}`]);
  expect(reaching(await policyOf(alone))).toEqual(["img-src 'self' data:"]);

  const [plain] = cookiesOf(await signIn(alone, 'admin'));
  const headers = { ...NAVIGATION, cookie: plain };
  expect((await send(alone, 'GET /api/v1/control-planes.csv', headers)).status).toBe(200);
  expect((await send(alone, 'GET /sign-in?switch=1', headers)).headers.location).toBeUndefined();
});

test('over https, only a cookie that no other host can set signs anyone in', async () => {
  const reply = await signIn(prod, 'admin');
  expect(reply.headers['set-cookie']).toEqual([
    expect.stringMatching(/^__Host-planedeck_login=[\w-]+; Max-Age=\d+; Path=\/; HttpOnly; Secure; SameSite=Lax$/),
  ]);
  const [own] = cookiesOf(reply);
  const statusWith = async (headers) => (await send(prod, 'GET /api/v1/session', headers)).status;
  const plain = own.replace('__Host-', '');
  expect(await statusWith({ cookie: own })).toBe(200);
  expect(await statusWith({ cookie: plain })).toBe(401);
  expect(await statusWith({ cookie: plain, host: 'localhost' })).toBe(401);
  expect(cookiesOf(await send(prod, 'DELETE /api/v1/session', { cookie: own }))).toEqual(['__Host-planedeck_login=']);
  expect(await statusWith({ cookie: own })).toBe(401);
  expect(cookiesOf(await signIn(lab, 'admin'))).toEqual([expect.stringMatching(/^planedeck_login_\d+=/)]);
});

describe('switching', () => {
  const go = (app, url: string, cookies = []) => {
    const { pathname, search } = new URL(url, app.url);
    return send(app, `GET ${pathname}${search}`, { ...NAVIGATION, cookie: cookies.join('; ') });
  };

  test('leads someone who is signed in to the page, and never off the site or into the API', async () => {
    const arrival = async (next) => (await go(prod, switchUrl(PROD, next), [cookie])).headers.location;
    expect(await arrival('/findings?severity=critical')).toBe('/findings?severity=critical');
    for (const next of [DEV, '//dev.deck.test', '/\\dev.deck.test', '/api/v1/session', ''])
      expect(await arrival(next)).toBe('/control-planes');
  });

  test('leaves the sign-in page to answer where there is no single sign-on, or no switch', async () => {
    expect((await go(lab, switchUrl(lab.url, '/tenants'))).headers.location).toBeUndefined();
    expect((await go(prod, '/sign-in?next=%2Ftenants')).headers.location).toBeUndefined();
  });

  test('takes no typing with one provider and a client for each', async () => {
    const atProvider = new Map();
    async function arrive(app, origin, account?) {
      const begun = await go(app, (await go(app, switchUrl(origin, '/tenants?q=a'))).headers.location);
      expect(begun.headers['set-cookie']).toEqual([expect.stringMatching(/^__Host-planedeck_sso_.*Path=\/;.*Secure/)]);
      const back = await signInAt(cluster.kubernetes.pki, new URL(begun.headers.location), account, atProvider);
      expect(back.origin).toBe(origin);
      const planted = cookiesOf(begun).map((each) => each.replace('__Host-', ''));
      expect((await go(app, back.href, planted)).headers.location).toBe('/sign-in?failure=expired');
      const finished = await go(app, back.href, cookiesOf(begun));
      const session = await send(app, 'GET /api/v1/session', { cookie: cookiesOf(finished).join('; ') });
      return [finished.headers.location, JSON.parse(session.text).user];
    }
    await expect(arrive(prod, PROD)).rejects.toThrow('The provider shows a page of its own');
    expect(await arrive(dev, DEV, 'ada')).toEqual(['/tenants?q=a', 'oidc:ada@example.com']);
    expect(await arrive(prod, PROD)).toEqual(['/tenants?q=a', 'oidc:ada@example.com']);
  });
});
