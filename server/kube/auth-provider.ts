import { once } from 'node:events';
import { closeSync, openSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import * as oidc from 'openid-client';
import { messageOf, orUndefined } from '@/lib/errors';
import { log } from '../process/log';
import { proxyFor } from '../process/outbound-proxy';
import { waitUntil } from '../process/timing';
import { basicAuthorization } from './agent';
import { connect, type ClusterEntry, type IssuedCredential } from './connection';
import { KubeconfigFile } from './kubeconfig-file';

type Settings = Record<string, string | undefined>;

const RENEW_EARLY_MS = 10_000;
const TIMEOUT_SECONDS = 15;
const LOCK_PATIENCE_MS = 2_000;

/**
 * The tokens of a user with kubectl's `oidc` auth-provider. A refresh token may be good only once, and kubectl
 * shares it, so the file is read again before a renewal and written after it.
 */
export function oidcTokens(
  file: KubeconfigFile,
  user: string,
  trust: Pick<ClusterEntry, 'caData' | 'caFile'>,
  env: Settings,
): () => Promise<IssuedCredential> {
  const settingsIn = (read: KubeconfigFile): Settings => read.entry('user', user)['auth-provider']?.config ?? {};
  let settings = settingsIn(file);
  /** As the file last had them. They are behind `settings` if it could not be written. */
  let saved = settings;

  function readAgain(): void {
    if (!statSync(file.path, { throwIfNoEntry: false })?.isFile()) return;
    const found = settingsIn(new KubeconfigFile(file.path));
    const same = (...names: string[]): boolean => names.every((name) => found[name] === saved[name]);
    if (same('idp-issuer-url', 'client-id') && !same('id-token', 'refresh-token')) settings = saved = found;
  }

  const fetch: oidc.CustomFetch = async (url, { method, headers, body, signal }) => {
    const { agent } = await connect({ server: url, ...trust, proxyUrl: proxyFor(url, env) }, {}).credentials();
    const outgoing = request(url, { method, headers, signal, agent }).end(body?.toString());
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
    const content = await buffer(answer).finally(() => agent.destroy());
    return new Response(content, { status: answer.statusCode, headers: { 'Content-Type': 'application/json' } });
  };

  return async () => {
    try {
      if (Date.now() >= renewalTime(settings)) readAgain();
      if (Date.now() >= renewalTime(settings)) {
        const tokens = await renew(settings, fetch);
        settings = { ...settings, ...tokens };
        await save(file.path, user, tokens).then(
          () => (saved = settings),
          (error: unknown) => log.warn('cannot save the renewed tokens', { file: file.path, cause: messageOf(error) }),
        );
      }
      return { token: settings['id-token'], expiresAt: renewalTime(settings) };
    } catch (error) {
      throw new Error(`The oidc auth-provider cannot renew its token: ${causeOf(error).replace(/\.$/, '')}.`);
    }
  };
}

/** The token is only looked at here. The API server is the one to verify it. */
function renewalTime({ 'id-token': token = '' }: Settings): number {
  const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString();
  return orUndefined(() => (JSON.parse(claims) as { exp: number }).exp * 1000 - RENEW_EARLY_MS) || 0;
}

async function renew(settings: Settings, fetch: oidc.CustomFetch): Promise<Settings> {
  const { 'idp-issuer-url': issuer = '', 'client-id': id = '', 'client-secret': secret } = settings;
  const refreshToken = settings['refresh-token'];
  if (!refreshToken) throw new Error('the kubeconfig has no refresh-token');
  const url = new URL(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  // The refresh token is spent by the time that the answer is checked, so a wrong clock here must not reject it.
  const client = { client_secret: secret, [oidc.clockTolerance]: Number.MAX_SAFE_INTEGER };
  const options = { timeout: TIMEOUT_SECONDS, [oidc.customFetch]: fetch };
  const refresh = async (authentication?: oidc.ClientAuth): Promise<oidc.TokenEndpointResponse> =>
    oidc.refreshTokenGrant(await oidc.discovery(url, id, client, authentication, options), refreshToken);

  // Providers differ in where they want the client's secret. kubectl tries the header, and then the form.
  const basic = basicAuthorization(encodeURIComponent(id), encodeURIComponent(secret ?? ''));
  const tokens = await refresh((_server, _client, _form, headers) => headers.set('Authorization', basic)).catch(
    (error: Error) =>
      error instanceof oidc.ResponseBodyError || error.cause instanceof Response ? refresh() : Promise.reject(error),
  );
  if (!tokens.id_token) throw new Error(`${issuer} answered with no ID token`);
  return { 'id-token': tokens.id_token, 'refresh-token': tokens.refresh_token || refreshToken };
}

function causeOf(error: unknown): string {
  if (error instanceof oidc.ResponseBodyError) return `the provider answered ${error.error}`;
  const { cause } = error as Error;
  return cause instanceof Response
    ? `the provider answered ${cause.status}`
    : messageOf(cause instanceof Error ? cause : error);
}

/** Under kubectl's lock file, and by a rename, so that neither a second writer nor a crash can spoil the kubeconfig. */
async function save(path: string, user: string, tokens: Settings): Promise<void> {
  if (!statSync(path).isFile()) throw new Error('the kubeconfig is not a regular file');
  const lock = `${path}.lock`;
  await waitUntil(`${lock} to go`, () => !statSync(lock, { throwIfNoEntry: false }), { timeoutMs: LOCK_PATIENCE_MS });
  const target = realpathSync(path);
  closeSync(openSync(lock, 'wx'));
  const staging = `${target}.${process.pid}.partial`;
  try {
    const content = new KubeconfigFile(path).withProviderSettings(user, tokens);
    writeFileSync(staging, content, { mode: statSync(target).mode, flush: true });
    renameSync(staging, target);
  } finally {
    for (const leftover of [staging, lock]) rmSync(leftover, { force: true });
  }
}
