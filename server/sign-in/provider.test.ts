import { createServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { SIGN_IN_FAILURES } from '@/lib/sign-in/failures';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { CLIENT_SECRET, signInAt, startProvider } from '@/test/support/provider';
import { DEX, ENTRA, GOOGLE, KEYCLOAK } from '@/test/support/provider-habits';
import { oidcConfig, oidcFlags } from '../cli/oidc-flags';
import { newCommand } from '../cli/options';
import { listen } from '../http/listen';
import { ensurePki } from '../sandbox/pki';
import { freePort, LOOPBACK } from '../sandbox/ports';
import { newChallenge, Provider } from './provider';

const ORIGIN = 'https://deck.test';
const CLIENT = 'plane-deck.apps';
const groups = { ada: ['platform'], joiner: Array.from({ length: 201 }, (_, index) => `team-${index}`) };
const claims = { mailless: { email: undefined }, unverified: { email_verified: false } };
let directory, pki, logged;

beforeAll(async () => {
  directory = scratchDirectory();
  pki = await ensurePki(`${directory}/pki`);
});
beforeEach(() => {
  logged = '';
  // Each oidc-provider warns that it keeps its data in memory.
  vi.spyOn(console, 'warn').mockImplementation(() => undefined);
  vi.spyOn(process.stderr, 'write').mockImplementation((line) => Boolean((logged += line)));
});
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});
afterAll(() => removeDirectory(directory));

function configFrom(...flags) {
  const command = newCommand('serve', '', oidcFlags())
    .exitOverride()
    .configureOutput({ writeErr: () => undefined });
  return oidcConfig(command.parse(flags, { from: 'user' }).opts());
}

/** Starts a provider, and gives Planedeck's side of it for any further flags. */
async function start(habits, secret = CLIENT_SECRET, host = LOOPBACK) {
  const server = await startProvider(pki, { groups, claims, clients: { [CLIENT]: ORIGIN }, secret, habits, host });
  onTestFinished(server.stop);
  const client = ['--oidc-client-id', CLIENT, '--oidc-client-secret', secret, '--oidc-ca', pki.caFile];
  const planedeck = (...flags) =>
    new Provider(configFrom('--oidc-issuer', server.issuer, ...client, '--oidc-impersonate', ...flags));
  return { server, planedeck };
}

async function signIn(provider, account = 'ada') {
  const challenge = newChallenge();
  const url = await provider.authorizationUrl(`${ORIGIN}/api/v1/sign-in/oidc/callback`, challenge);
  return provider.redeem(await signInAt(pki, url, account), challenge);
}

const identityOf = (login) => login?.grant.identity;
const ada = (...names) => ({ username: 'ada@example.com', groups: names });

test.each([
  ['Google', GOOGLE, 'GOCSPX-s3cr_et-x', ['--oidc-auth-param=access_type=offline,prompt=consent'], ada()],
  ['Entra ID', ENTRA, 'a8Q~s3cr.et_-x', [], ada('platform')],
  ['Keycloak', KEYCLOAK, 's3cret', [], ada('platform')],
  ['Dex', DEX, 's3+cr/et=', [], ada()],
  ['Dex', DEX, 's3+cr/et=', ['--oidc-scopes=email profile offline_access groups'], ada('platform')],
  ['oidc-provider', undefined, 's3 +%:et', ['--oidc-auth-param=prompt=consent'], ada('platform')],
])('%s (%#) signs a user in again and again, and renews the login', async (_, habits, secret, flags, identity) => {
  const provider = (await start(habits, secret)).planedeck(...flags);
  await signIn(provider);
  const login = await signIn(provider);
  const renewed = await provider.renew(await provider.renew(login));
  expect([identityOf(login), identityOf(renewed)]).toEqual([identity, identity]);
  await provider.revoke(renewed);
  expect(logged).toBe('');
  expect(identityOf(await provider.renew(renewed))).toEqual(habits?.revokes === 'nothing' ? identity : undefined);
});

test.each([
  ['Google', GOOGLE, 'access_type=offline,prompt=consent'],
  ['oidc-provider', undefined, 'also --oidc-auth-param prompt=consent'],
])('%s signs in by default, and the log says how to get a refresh token', async (_, habits, remedy) => {
  const { grant } = await signIn((await start(habits)).planedeck());
  expect([grant.identity.username, grant.refreshToken]).toEqual(['ada@example.com', undefined]);
  expect(logged).toContain(remedy);
});

test('Google gives a refresh token only at the first consent, unless it is told to ask again', async () => {
  const provider = (await start(GOOGLE)).planedeck('--oidc-auth-param=access_type=offline');
  expect((await signIn(provider)).grant.refreshToken).toBeDefined();
  expect((await signIn(provider)).grant.refreshToken).toBeUndefined();
  expect(logged).toContain('prompt=consent');
});

test('scopes that are given are sent whole, with a warning for one that is not listed', async () => {
  const provider = (await start(GOOGLE)).planedeck('--oidc-scopes=email offline_access');
  await expect(signIn(provider)).rejects.toThrow('a page of its own: invalid_scope');
  expect(logged).toMatch(/--oidc-scopes.*unlisted.*"offline_access"/);
});

test("Entra ID's user with too many groups signs in with none, and the log says why", async () => {
  expect(identityOf(await signIn((await start(ENTRA)).planedeck(), 'joiner')).groups).toEqual([]);
  expect(logged).toContain('above 200 groups');
});

test("Dex's second sign-in ends the first login, which is no outage", async () => {
  const provider = (await start(DEX)).planedeck();
  const first = await signIn(provider);
  await signIn(provider);
  expect(await provider.renew(first)).toBeUndefined();
});

test.each([
  ['brings no ID token', (context) => delete context.body.id_token],
  ['wants the user', (context) => Object.assign(context, { status: 400, body: { error: 'interaction_required' } })],
])('a renewal that %s ends the login', async (_, change) => {
  const answer = (context, { grant_type }) => grant_type === 'refresh_token' && change(context);
  const provider = (await start({ ...ENTRA, answer })).planedeck();
  expect(await provider.renew(await signIn(provider))).toBeUndefined();
  expect(logged).toContain('could not be renewed');
});

test('neither an outage nor a wrong secret ends a login', async () => {
  const { server, planedeck } = await start(KEYCLOAK);
  const provider = planedeck();
  const login = await signIn(provider);
  const outage = { code: 'Unavailable' };
  await expect(planedeck('--oidc-client-secret=old').renew(login)).rejects.toMatchObject(outage);
  server.isDown = true;
  await expect(provider.renew(login)).rejects.toMatchObject(outage);
  await expect(planedeck().renew(login)).rejects.toMatchObject({ failure: 'unavailable' });
  server.isDown = false;
  expect(identityOf(await provider.renew(login))).toEqual(ada('platform'));
});

describe('a failure names its cause, and the setting that mends it', () => {
  test.each([
    ['client', GOOGLE, 'ada', [], '--oidc-client-auth=post'],
    ['client', GOOGLE, 'ada', [], '--oidc-client-auth=basic-unencoded'],
    ['client', KEYCLOAK, 'ada', ['--oidc-client-secret=old'], '--oidc-client-secret=s3+cr/et='],
    ['scope', KEYCLOAK, 'ada', ['--oidc-scopes=email groups'], '--oidc-scopes=email'],
    ['scope', KEYCLOAK, 'federated', [], '--oidc-scopes=email profile'],
    ['unnamed', ENTRA, 'mailless', [], '--oidc-username-claim=preferred_username'],
    ['unverified', KEYCLOAK, 'unverified', [], '--oidc-username-claim=preferred_username'],
  ])('%s (%#)', async (failure, habits, account, flags, remedy) => {
    const { planedeck } = await start(habits, 's3+cr/et=');
    await expect(signIn(planedeck(...flags), account)).rejects.toMatchObject({ failure });
    expect(SIGN_IN_FAILURES[failure]).toContain(remedy.split('=')[0]);
    expect(identityOf(await signIn(planedeck(...flags, remedy), account)).username).toContain(account);
    expect(logged).not.toContain('s3+cr');
  });

  test.each([
    ['consent', ENTRA, 'prompt=consent', 'AADSTS90094'],
    ['request', undefined, 'prompt=sometimes', 'prompt'],
  ])('%s', async (failure, habits, param, words) => {
    const provider = (await start(habits)).planedeck('--oidc-auth-param', param);
    const message = expect.stringContaining('--oidc-auth-param');
    await expect(signIn(provider)).rejects.toMatchObject({ failure, message });
    expect(logged).toContain(words);
  });

  test('issuer, certificate and unreachable', async () => {
    const { server, planedeck } = await start(ENTRA);
    const failure = (provider) => signIn(provider).catch((error) => error.failure);
    expect(await failure(planedeck('--oidc-issuer', server.url))).toBe('issuer');
    expect(await failure(planedeck('--oidc-issuer', `${server.issuer}/`))).toBe('issuer');
    expect(logged).toContain(`calls itself ${server.issuer}, not ${server.issuer}/`);
    expect(await failure(new Provider({ ...planedeck().config, ca: undefined }))).toBe('certificate');
    expect(await failure(planedeck('--oidc-issuer', `https://${LOOPBACK}:${await freePort()}`))).toBe('unreachable');
  });

  test('clock', async () => {
    onTestFinished(() => void vi.useRealTimers());
    const answer = () => vi.setSystemTime(Date.now() + 2 * 3_600_000);
    await expect(signIn((await start({ ...DEX, answer })).planedeck())).rejects.toMatchObject({ failure: 'clock' });
  });
});

test('the provider is reached through HTTPS_PROXY, unless NO_PROXY names it', async () => {
  const { server, planedeck } = await start(DEX, CLIENT_SECRET, 'localhost');
  const { port } = new URL(server.url);
  const tunnels = new Set();
  let carried = 0;
  const proxy = createServer().on('connect', ({ url, headers }, socket) => {
    tunnels.add(`${url} ${headers['proxy-authorization']}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(port), LOOPBACK), socket, () => undefined);
    socket.on('data', (chunk) => (carried += chunk.length));
  });
  onTestFinished(() => void proxy.close());
  vi.stubEnv('HTTPS_PROXY', `http://deck:pass@${LOOPBACK}:${await listen(proxy, LOOPBACK, 0)}`);
  // As for kubectl, only "localhost" in lower case is exempt.
  const issuer = `--oidc-issuer=https://LocalHost:${port}/dex`;

  vi.stubEnv('NO_PROXY', 'localhost');
  expect([identityOf(await signIn(planedeck(issuer))), carried]).toEqual([ada(), 0]);

  vi.stubEnv('NO_PROXY', 'other.test');
  const provider = planedeck(issuer);
  await provider.discover();
  const forDiscovery = carried;
  expect(identityOf(await signIn(provider))).toEqual(ada());
  expect([...tunnels]).toEqual([`localhost:${port} Basic ${btoa('deck:pass')}`]);
  expect(carried).toBeGreaterThan(forDiscovery);
});

describe('the flags', () => {
  const client = ['--oidc-issuer=https://id.test', '--oidc-client-id=deck'];

  test('take parameters as a list, repeated, or from the variable', () => {
    vi.stubEnv('PLANEDECK_OIDC_AUTH_PARAM', 'access_type=offline, prompt=consent');
    expect(configFrom(...client).authParams).toEqual({ access_type: 'offline', prompt: 'consent' });
    const flags = ['--oidc-auth-param=claims={"a":1,"b":2}', '--oidc-auth-param=hd=example.com'];
    expect(configFrom(...client, ...flags).authParams).toEqual({ claims: '{"a":1,"b":2}', hd: 'example.com' });
  });

  test.each([
    ['--oidc-auth-param=offline', 'NAME=VALUE'],
    ['--oidc-auth-param=prompt=', 'NAME=VALUE'],
    ['--oidc-auth-param=access_type=offline&prompt=consent', 'NAME=VALUE'],
    ['--oidc-auth-param=prompt=login,prompt=consent', 'only once'],
    ['--oidc-auth-param=scope=groups', '--oidc-scopes'],
    ['--oidc-auth-param=response_mode=form_post', 'Leave out response_mode'],
    ['--oidc-client-auth=jwt', 'basic, basic-unencoded, post'],
    ['--oidc-client-auth=post', 'needs --oidc-client-secret'],
  ])('refuse %s', (flag, message) => expect(() => configFrom(...client, flag)).toThrow(message));
});
