import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { Agent, fetch } from 'undici';
import { listen } from '@/server/http/listen';
import { LOOPBACK } from '@/server/sandbox/ports';
import { keepHabits } from './provider-habits';

export const CLIENT_SECRET = 'not-much-of-a-secret';

async function serveTls({ serving }, listener) {
  const server = createServer({ cert: readFileSync(serving.certFile), key: readFileSync(serving.keyFile) }, listener);
  const url = `https://${LOOPBACK}:${await listen(server, LOOPBACK, 0)}`;
  return { url, stop: () => server.close().closeAllConnections() };
}

let signingKey;

async function grantWithoutAsking({ oidc: { provider, session, params } }) {
  const grant = new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await grant.save();
  return grant;
}

/**
 * A real OpenID provider. Without `habits` it keeps to the specification, and rotates refresh tokens.
 * `groups` and `claims` are by account, and `clients` gives each one's origin, or several. With `trustsClients` it
 * asks for no consent, as a company's provider does for the company's own applications.
 */
export async function startProvider(pki, options) {
  const { groups, clients, claims = {}, secret = CLIENT_SECRET, host = LOOPBACK, habits } = options;
  const state = { tokenSeconds: 3600, refreshes: 0, revocations: 0, isDown: false };
  const { path = '', rotates = true, groupsScope = 'profile' } = habits ?? {};
  const server = await serveTls(pki, (incoming, response) => {
    // It has no icon, and a missing one would count against the browser's console.
    if (incoming.url === '/favicon.ico') response.writeHead(204).end();
    else if (state.isDown) response.writeHead(503).end();
    else if (incoming.url.startsWith('/interaction/')) void interact(incoming, response);
    else if (!incoming.url.startsWith(`${path}/`)) response.writeHead(404).end();
    else {
      Object.assign(incoming, { baseUrl: path, url: incoming.url.slice(path.length) });
      provider.callback()(incoming, response);
    }
  });
  const issuer = server.url.replace(LOOPBACK, host) + path;
  const kept = habits && keepHabits(habits);
  signingKey ??= generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });
  const provider = new Provider(issuer, {
    clients: Object.entries(clients).map(([id, origins]) => ({
      client_id: id,
      client_secret: secret,
      redirect_uris: [origins].flat().map((origin) => `${origin}/api/v1/sign-in/oidc/callback`),
      grant_types: ['authorization_code', 'refresh_token'],
    })),
    jwks: { keys: [signingKey] },
    cookies: { keys: ['for-tests'] },
    claims: {
      email: ['email', 'email_verified'],
      profile: ['preferred_username'],
      [groupsScope]: ['preferred_username', 'groups', '_claim_names', '_claim_sources'],
    },
    conformIdTokenClaims: false,
    pkce: { required: () => true },
    rotateRefreshToken: rotates,
    ...(options.trustsClients && { loadExistingGrant: grantWithoutAsking }),
    ...kept?.configuration,
    // Its own pages would load fonts from the internet.
    features: { devInteractions: { enabled: false }, revocation: { enabled: habits?.revokes !== 'nothing' } },
    renderError: (context, error) => void (context.body = JSON.stringify(error)),
    ttl: {
      IdToken: () => state.tokenSeconds,
      AccessToken: 3600,
      RefreshToken: 3600,
      Grant: 3600,
      Session: 3600,
      Interaction: 600,
    },
    findAccount: (_, sub) => ({
      accountId: sub,
      claims() {
        const usual = { email: `${sub}@example.com`, email_verified: true, groups: groups[sub] };
        return { sub, preferred_username: sub, ...usual, ...habits?.claims?.(usual), ...claims[sub] };
      },
    }),
  });
  if (kept) provider.use(kept.middleware);
  for (const event of ['grant.success', 'grant.error'])
    provider.on(event, ({ oidc }) => oidc.params?.grant_type === 'refresh_token' && state.refreshes++);
  provider.on('grant.revoked', () => state.revocations++);

  async function interact(incoming, response) {
    if (incoming.method === 'GET') {
      const form = '<form method="post"><label>Account <input name="account"></label><button>Allow</button></form>';
      return response.writeHead(200, { 'Content-Type': 'text/html' }).end(form);
    }
    const accountId = new URLSearchParams(await text(incoming)).get('account');
    if (!accountId) return provider.interactionFinished(incoming, response, { error: 'access_denied' });
    const { params } = await provider.interactionDetails(incoming, response);
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    await provider.interactionFinished(incoming, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }
  return Object.assign(state, server, { issuer });
}

/**
 * Does what a browser with these cookies would, and resolves to the URL with which the provider sends it back.
 * Without an account it fails if the provider asks for one.
 */
export async function signInAt(pki, start: URL, account?: string, cookies = new Map()) {
  const dispatcher = new Agent({ connect: { ca: readFileSync(pki.caFile) } });
  let url = start;
  while (url.origin === start.origin) {
    const form = account &&
      url.pathname.startsWith('/interaction/') && { method: 'POST', body: new URLSearchParams({ account }) };
    const headers = { cookie: [...cookies.values()].join('; ') };
    const reply = await fetch(url, { ...form, headers, redirect: 'manual', dispatcher });
    const page = await reply.text();
    if (!reply.headers.has('location')) throw new Error(`The provider shows a page of its own: ${page}`);
    for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    url = new URL(reply.headers.get('location'), url);
  }
  await dispatcher.close();
  return url;
}

/** Ends TLS, and hands requests to the replicas in turn, as a load balancer would. */
export async function startProxy(pki, ports) {
  const state = { largestHeaders: 0 };
  let turn = 0;
  const server = await serveTls(pki, (incoming, response) => {
    state.largestHeaders = Math.max(state.largestHeaders, incoming.rawHeaders.join(': ').length);
    const { method, url: path, headers } = incoming;
    const forwarded = { ...headers, 'x-forwarded-for': incoming.socket.remoteAddress, 'x-forwarded-proto': 'https' };
    const options = {
      host: LOOPBACK,
      port: ports[turn++ % ports.length],
      method,
      path,
      headers: forwarded,
      agent: false,
    };
    const outgoing = request(options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
    outgoing.on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing);
  });
  return Object.assign(state, server);
}
