import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { Agent, fetch } from 'undici';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { runCli, spawnCli } from '../support/cli';
import { CLIENT_SECRET, startProvider } from '../support/provider';
import { KEYCLOAK } from '../support/provider-habits';
import { startGateway } from './gateway';
import { answer, configFor, homeWith, script, V1BETA1, whoIs } from './home';

const EXEC = { apiVersion: V1BETA1, command: './plugin' };
const HERE = 'cd "$(dirname "$0")"';
const UNTIL_GO = 'until [ -e go ]; do sleep 0.05; done';
const ACCOUNT = 'var/run/secrets/kubernetes.io/serviceaccount';
const PAST = '2020-01-01T00:00:00Z';

/** Signs alice in as a browser would, and resolves to her refresh token. */
async function refreshTokenFrom({ url }, ca, origin, secret) {
  const dispatcher = new Agent({ connect: { ca } });
  const cookies = new Map();
  async function visit(address, form?) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const post = form && { method: 'POST', body: new URLSearchParams(form) };
    const reply = await fetch(new URL(address, url), { dispatcher, redirect: 'manual', headers, ...post });
    for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    return reply.headers.get('location') ?? reply.json();
  }
  const client = { client_id: 'kubectl', redirect_uri: `${origin}/api/v1/sign-in/oidc/callback` };
  const verifier = 'v'.repeat(43);
  const challenge = Buffer.from(await crypto.subtle.digest('SHA-256', Buffer.from(verifier))).toString('base64url');
  const wish = { response_type: 'code', scope: 'openid offline_access', prompt: 'consent' };
  const query = new URLSearchParams({ ...client, ...wish, code_challenge: challenge, code_challenge_method: 'S256' });
  const callback = await visit(await visit(await visit(`/auth?${query}`), { account: 'alice' }));
  const grant = { grant_type: 'authorization_code', code: new URL(callback).searchParams.get('code') };
  const tokens = await visit('/token', { ...client, ...grant, client_secret: secret, code_verifier: verifier });
  await dispatcher.close();
  return tokens.refresh_token;
}

/** What takes more than one request to see. */
export function describeLifetimes(running) {
  const homeOf = (changes, files = {}) =>
    homeWith(running().cluster, { config: configFor(running().cluster, changes), ...files });
  const tokenOf = (user) => running().cluster.tokens[user];
  const nameOf = async (client, call?) => (await whoIs(client, call)).username;

  it('never lends its identity to a user', async () => {
    const { pems } = running();
    const as = { as: 'root', 'as-uid': '1', 'as-groups': ['system:masters'], 'as-user-extra': { scope: ['all'] } };
    const files = { ...pems, plugin: script(answer({ clientCertificateData: pems.cert, clientKeyData: pems.key })) };
    const proofs = [{ token: tokenOf('admin') }, { 'client-certificate': 'cert', 'client-key': 'key' }, { exec: EXEC }];
    for (const proof of proofs) {
      const cluster = homeOf({ user: { ...proof, ...as } }, files).load();
      expect(await nameOf(cluster.service)).toBe('root');
      expect(await whoIs(cluster.asToken(async () => tokenOf('alice')))).toEqual({
        username: 'alice',
        uid: 'alice',
        groups: ['system:authenticated'],
      });
      await expect(whoIs(cluster.asToken(async () => 'wrong'))).rejects.toMatchObject({ status: 401 });
      expect(await whoIs(cluster.impersonating({ username: 'sso:bob', groups: [] }))).toEqual({
        username: 'sso:bob',
        groups: ['system:authenticated'],
      });
    }
  });

  it('reaches a server under a path, and sends it the login that kubectl sends', async () => {
    const { url, seen } = await startGateway(running().cluster);
    const home = homeOf({ cluster: { server: `${url}/` } });
    expect([await nameOf(home.load().self), (await home.kubectl()).user.username]).toEqual(['alice', 'alice']);

    // Kubernetes takes no passwords. A gateway in front of it may.
    const logins = [
      { cluster: { server: url }, user: { username: 'zoë', password: 'a:b' } },
      { cluster: { server: url.replace('//', '//zo%C3%AB:a%3Ab@') } },
    ];
    for (const login of logins) {
      const each = homeOf(login);
      await each.kubectl();
      const { authorization } = seen.at(-1).headers;
      seen.length = 0;
      await whoIs(each.load().self).catch(() => undefined);
      expect([authorization, seen[0].headers.authorization]).toEqual(Array(2).fill('Basic em/DqzphOmI='));
      expect(each.load().server).toBe(url);
    }
  });

  it("is a pod's service account where nothing else is chosen, and its token is read again", async () => {
    const { cluster, pems } = running();
    const env = {
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: `${cluster.kubernetes.apiServer.port}`,
    };
    // The library reads these from the process itself.
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const pod = (files) =>
      homeWith(cluster, { [`${ACCOUNT}/ca.crt`]: pems.ca, [`${ACCOUNT}/token`]: tokenOf('nobody'), ...files }, { env });
    const onlyNamespace = { 'current-context': 'a', contexts: [{ name: 'a', context: { namespace: 'b' } }] };
    for (const files of [{}, { config: '' }, { config: onlyNamespace }])
      expect(await nameOf(pod(files).load().self)).toBe('nobody');
    expect(await nameOf(pod({ config: configFor(cluster) }).load().self)).toBe('alice');
    expect(pod({ config: configFor(cluster, { 'current-context': 'typo' }) }).load).toThrow('no context "typo"');

    const home = pod({ [`${ACCOUNT}/token`]: 'expired' });
    const { self } = home.load();
    await expect(whoIs(self)).rejects.toMatchObject({ status: 401 });
    home.write(`${ACCOUNT}/token`, tokenOf('alice'));
    expect(await nameOf(self)).toBe('alice');

    // The library takes this port for plain http. Loading sends nothing to it.
    vi.stubEnv('KUBERNETES_SERVICE_PORT', '8080');
    expect(pod({}).load().server).toBe('https://127.0.0.1:8080');
  });

  it('tells a plugin what kubectl tells it', async () => {
    const extension = { shoot: 'one', port: 443, nested: [true, null] };
    const extensions = [
      { name: 'other', extension: { no: 1 } },
      { name: 'client.authentication.k8s.io/exec', extension },
    ];
    const plugin = script(HERE, 'printf %s "$KUBERNETES_EXEC_INFO" > info', answer({ token: tokenOf('alice') }));
    for (const provideClusterInfo of [false, true]) {
      const cluster = { extensions, 'tls-server-name': 'localhost' };
      const home = homeOf({ cluster, user: { exec: { ...EXEC, provideClusterInfo } } }, { plugin });
      await home.kubectl();
      const expected = JSON.parse(home.read('info'));
      home.write('info', '');
      await home.load().signIn();
      expect(JSON.parse(home.read('info'))).toEqual(expected);
      expect(expected.spec.cluster?.config).toEqual(provideClusterInfo ? extension : undefined);
    }
  });

  it('runs plugins by itself, since the library tells them nothing', async () => {
    const plugin = script(HERE, 'printf %s "$KUBERNETES_EXEC_INFO" > info', answer({ token: tokenOf('alice') }));
    const home = homeOf({ user: { exec: { ...EXEC, command: 'plugin' } } }, { 'bin/plugin': plugin });
    expect([(await home.library()).username, home.read('bin/info')]).toEqual(['alice', '']);
  });

  it('ignores token-file as kubectl does, where the library sends the file that it names', async () => {
    const home = homeOf({}, { secret: tokenOf('admin') });
    home.write('config', configFor(running().cluster, { user: { 'token-file': home.path('secret') } }));
    expect((await home.library()).username).toBe('admin');
    expect((await home.kubectl()).user).toBeUndefined();
    await expect(whoIs(home.load().self)).rejects.toMatchObject({ status: expect.toBeOneOf([401, 403]) });
  });

  it('runs a plugin once at a time, and again only when its answer expires or is refused', async () => {
    const { pems } = running();
    const home = homeOf({ user: { exec: EXEC } }, { plugin: script(HERE, 'printf x >> runs', UNTIL_GO, '. ./next') });
    const { self, service } = home.load();
    await expect(whoIs(self, { timeoutMs: 1 })).rejects.toThrow('Still waiting for a credential plugin');
    const burst = () => Promise.allSettled([self, service, self, service].map((client) => nameOf(client)));
    const steps = [
      [{ token: tokenOf('alice'), expirationTimestamp: PAST }, { value: 'alice' }],
      [
        { clientCertificateData: pems.cert, clientKeyData: pems.key, expirationTimestamp: PAST },
        { value: 'sandbox-system' },
      ],
      [{}, { reason: { message: expect.stringMatching(/^The credential plugin .* neither a token nor/) } }],
      [{ token: 'revoked' }, { reason: { status: 401 } }],
      [{ token: tokenOf('nobody') }, { value: 'nobody' }],
    ];
    for (const [index, [status, outcome]] of steps.entries()) {
      home.write('next', answer(status));
      const outcomes = burst();
      home.write('go', '');
      expect(await outcomes).toMatchObject(Array(4).fill(outcome));
      expect(home.read('runs')).toHaveLength(index + 1);
    }
    expect(await nameOf(self)).toBe('nobody');
    expect(home.read('runs')).toHaveLength(steps.length);
  });

  it("shows a plugin's prompt while it waits, and reports its failure as the plugin's", async () => {
    const plugin = script(HERE, 'echo "Type ABCD-1234" >&2', UNTIL_GO, answer({ token: tokenOf('admin') }));
    const home = homeOf({ user: { exec: EXEC } }, { plugin });
    const args = ['install', '--print', '--kubeconfig', home.path('config')];
    const cli = spawnCli(args);
    onTestFinished(() => cli.stop());
    await expect.poll(() => cli.stderr).toBe('Type ABCD-1234\n');
    home.write('go', '');
    expect([await cli.exited, cli.stderr]).toEqual([0, expect.stringContaining('as admin')]);

    home.write('plugin', script('echo "Your session has ended" >&2', 'exit 2'));
    const { code, stderr } = await runCli(args);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/has ended\n.*credential plugin .* exit code 2/)]);
    expect(stderr).not.toMatch(/reach|running/);
  });

  it('keeps its deadline when a proxy says nothing', async () => {
    const proxy = `http://127.0.0.1:${running().proxies.ports.silent}`;
    const { self } = homeOf({ cluster: { 'proxy-url': proxy } }).load();
    await expect(whoIs(self, { timeoutMs: 200 })).rejects.toThrow('no answer in 0.2 s');
  });

  it.for([
    ['header', CLIENT_SECRET, undefined],
    // This provider does not decode the header, so it refuses a secret that had to be encoded there.
    ['form', 'a+b/c=', { ...KEYCLOAK, path: '', decodesBasic: false }],
  ])(
    'takes turns with kubectl at a refresh token that is good only once, with the secret in the %s',
    async ([, secret, habits]) => {
      const { cluster, pems } = running();
      const { url, seen } = await startGateway(cluster);
      const provider = await startProvider(cluster.kubernetes.pki, {
        groups: {},
        clients: { kubectl: url },
        secret,
        habits,
      });
      onTestFinished(provider.stop);
      // Tokens this brief are due as soon as they are issued.
      provider.tokenSeconds = 5;
      const config = {
        'idp-issuer-url': provider.url,
        'idp-certificate-authority-data': btoa(pems.ca),
        'client-id': 'kubectl',
        'client-secret': secret,
        'refresh-token': await refreshTokenFrom(provider, pems.ca, url, secret),
      };
      const changes = { cluster: { server: url }, user: { 'auth-provider': { name: 'oidc', config } } };
      const home = homeWith(cluster, { linked: configFor(cluster, changes) });
      symlinkSync('linked', home.path('config'));
      const planedeck = home.load();

      // The API server does not trust this provider, so the gateway tells what was sent.
      const spent = new Set([config['refresh-token']]);
      for (const call of [() => whoIs(planedeck.self), home.kubectl, () => whoIs(planedeck.self)]) {
        seen.length = 0;
        await call().catch(() => undefined);
        const saved = parse(readFileSync(home.path('linked'), 'utf8')).users[0].user['auth-provider'].config;
        expect(seen.at(-1).headers.authorization).toBe(`Bearer ${saved['id-token']}`);
        expect(JSON.parse(Buffer.from(saved['id-token'].split('.')[1], 'base64url')).sub).toBe('alice');
        spent.add(saved['refresh-token']);
      }
      expect([spent.size, provider.revocations]).toEqual([4, 0]);
      expect([lstatSync(home.path('config')).isSymbolicLink(), statSync(home.path('linked')).mode & 0o777]).toEqual([
        true,
        0o700,
      ]);
      expect(readdirSync(home.path('')).filter((name) => /lock|partial/.test(name))).toEqual([]);

      provider.isDown = true;
      await expect(planedeck.signIn()).rejects.toThrow(/^The oidc auth-provider cannot renew its token: .* 503/);
    },
  );
}
