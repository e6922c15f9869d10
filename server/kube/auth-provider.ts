import { once } from 'node:events';
import { closeSync, openSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { json } from 'node:stream/consumers';
import { messageOf } from '@/lib/errors';
import { log } from '../process/log';
import { proxyFor } from '../process/outbound-proxy';
import { waitUntil } from '../process/timing';
import { basicAuthorization } from './agent';
import { connect, type ClusterEntry, type IssuedCredential } from './connection';
import { KubeconfigFile } from './kubeconfig-file';

type Settings = Record<string, string | undefined>;
type Ask = (
  url: string,
  form?: Record<string, string>,
  authorization?: string,
) => Promise<Settings & { status: string }>;

const RENEW_EARLY_MS = 10_000;
const TIMEOUT_MS = 15_000;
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

  const ask: Ask = async (url, form, authorization) => {
    const { agent } = await connect({ server: url, ...trust, proxyUrl: proxyFor(url, env) }, {}).credentials();
    const headers = {
      ...(form && { 'Content-Type': 'application/x-www-form-urlencoded' }),
      ...(authorization && { Authorization: authorization }),
    };
    const outgoing = request(url, { method: form ? 'POST' : 'GET', agent, headers, timeout: TIMEOUT_MS });
    outgoing.on('timeout', () => outgoing.destroy(new Error('no answer')));
    outgoing.end(form && new URLSearchParams(form).toString());
    try {
      const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
      return { ...((await json(response).catch(() => ({}))) as Settings), status: String(response.statusCode) };
    } finally {
      agent.destroy();
    }
  };

  return async () => {
    try {
      if (Date.now() >= renewalTime(settings)) readAgain();
      if (Date.now() >= renewalTime(settings)) {
        const tokens = await renew(settings, ask);
        settings = { ...settings, ...tokens };
        await save(file.path, user, tokens).then(
          () => (saved = settings),
          (error: unknown) => log.warn('cannot save the renewed tokens', { file: file.path, cause: messageOf(error) }),
        );
      }
      return { token: settings['id-token'], expiresAt: renewalTime(settings) };
    } catch (error) {
      throw new Error(`The oidc auth-provider cannot renew its token: ${messageOf(error).replace(/\.$/, '')}.`);
    }
  };
}

/** The token is only looked at here. The API server is the one to verify it. */
function renewalTime({ 'id-token': token = '' }: Settings): number {
  try {
    const claims = JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()) as { exp: number };
    return claims.exp * 1000 - RENEW_EARLY_MS || 0;
  } catch {
    return 0;
  }
}

async function renew(settings: Settings, ask: Ask): Promise<Settings> {
  const { 'idp-issuer-url': issuer = '', 'client-id': id = '', 'client-secret': secret } = settings;
  const refreshToken = settings['refresh-token'];
  if (!refreshToken) throw new Error('the kubeconfig has no refresh-token');
  const discovered = await ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
  const endpoint = discovered.token_endpoint;
  if (!endpoint) throw new Error(`${issuer} answered ${discovered.status} and named no token endpoint`);

  // Providers differ in where they want the client's secret, and kubectl tries both in this order.
  const grant = { grant_type: 'refresh_token', refresh_token: refreshToken };
  const first = await ask(
    endpoint,
    grant,
    basicAuthorization(encodeURIComponent(id), encodeURIComponent(secret ?? '')),
  );
  const answer =
    first.status === '200'
      ? first
      : await ask(endpoint, { ...grant, client_id: id, ...(secret && { client_secret: secret }) });
  if (!answer.id_token) throw new Error(`${issuer} answered ${answer.error ?? `${answer.status} with no ID token`}`);
  return { 'id-token': answer.id_token, 'refresh-token': answer.refresh_token || refreshToken };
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
