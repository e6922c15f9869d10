import { createPublicKey, publicEncrypt } from 'node:crypto';
import { z } from 'zod';
import { API_ROOT } from '@/lib/contract/call';
import { AppError, isAppError, messageOf, orUndefined } from '@/lib/errors';
import { safeReturnPath, withQuery } from '@/lib/paths';
import type { PipelineSignInRequest, PipelineToken } from '@/lib/pipelines/api';
import { cliAddress, type SignInOptions, type SignInRequest } from '@/lib/sign-in/api';
import { failureOf, SIGN_IN_FAILURES, SignInError, type SignInFailure } from '@/lib/sign-in/failures';
import { browserOrigin } from '../http/proxy';
import { isKubeError } from '../kube/errors';
import { log } from '../process/log';
import type { Authenticator } from './authenticator';
import { loginCookie, loginIn, readCookie, setCookie, type Cookie } from './cookie';
import type { Credential } from './logins';
import { challengeSchema, newChallenge, type Provider } from './provider';

const CALLBACK_PATH = '/api/v1/sign-in/oidc/callback';
const CHALLENGE_LIFETIME_MS = 10 * 60_000;
/** A cookie holds 4 kB. */
const MAX_RETURN_PATH = 2_000;

/** Signing in is about cookies and redirects, so these calls get the request itself. */
export interface SignInExchange {
  auth: Authenticator;
  request: Request;
}

export async function getSignInOptions({ auth }: SignInExchange): Promise<SignInOptions> {
  const users = auth.config.signInUsers.map(({ name, description }) => ({ name, description }));
  return { users, singleSignOn: auth.provider !== undefined };
}

export function signIn({ auth, request: { headers } }: SignInExchange, given: SignInRequest): Promise<Response> {
  return auth.signInLimit.attempt(async () => {
    const token =
      'token' in given
        ? given.token.trim().replace(/^Bearer\s+/i, '')
        : auth.config.signInUsers.find(({ name }) => name === given.user)?.token;
    if (token === undefined) throw new AppError('Unauthenticated', 'There is no such user here.', { field: 'user' });
    const { identity } = await auth.actorFor({ token });
    const cookie = setCookie(headers, auth.config, loginCookie(headers), await auth.logins.open({ token }));
    return Response.json({ user: identity.username }, { headers: [cookie] });
  });
}

export function signInPipeline({ auth }: SignInExchange, request: PipelineSignInRequest): Promise<PipelineToken> {
  return auth.signInLimit.attempt(() => auth.pipelines.signIn(request));
}

export async function signInByLink(
  { auth, request: { headers } }: SignInExchange,
  { code }: { code: string },
): Promise<Response> {
  if (!(await auth.signInLimit.attempt(async () => auth.redeemLinkCode(code)))) return redirect('/sign-in?link=spent');
  return redirect('/', setCookie(headers, auth.config, loginCookie(headers), await auth.logins.open('self')));
}

export async function signInCli(
  { auth, request: { headers } }: SignInExchange,
  { cli }: { cli: string },
): Promise<{ next: string }> {
  const cookie = loginIn(headers, auth.config);
  const credential = cookie && (await auth.logins.find(cookie));
  if (!credential)
    throw new AppError(
      'Invalid',
      'This call is for a browser that is signed in. With a token, run "planedeck login URL --token".',
    );
  // A refresh token is good once, so two logins cannot share one. The provider is asked for another.
  if (credential !== 'self' && credential.grant) return { next: withQuery(`${API_ROOT}/sign-in/oidc`, { cli }) };
  return { next: await auth.signInLimit.attempt(() => handOver(auth, cli, credential)) };
}

export async function signOut({ auth, request: { headers } }: SignInExchange): Promise<Response> {
  const cookie = loginIn(headers, auth.config);
  if (cookie) await auth.signOut(cookie);
  return new Response(null, { status: 204, headers: [setCookie(headers, auth.config, loginCookie(headers))] });
}

/** Holding a personal token is reason enough to end it, so that a client whose login has expired can still sign out. */
export async function revokePresentedToken({ auth }: SignInExchange, { token }: { token: string }): Promise<Response> {
  await auth.grants.surrender(token);
  return new Response(null, { status: 204 });
}

function redirect(location: string, ...cookies: [string, string][]): Response {
  return new Response(null, { status: 303, headers: [['Location', location], ...cookies] });
}

/** Opens a login of the CLI's own, and gives the URL that hands it over. */
async function handOver(auth: Authenticator, cli: string, credential: Credential): Promise<string> {
  const [port, n] = cli.split('.');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'RSA', e: 'AQAB', n } });
  const sealed = publicEncrypt({ key, oaepHash: 'sha256' }, Buffer.from(await auth.logins.open(credential)));
  return `http://127.0.0.1:${port}/?login=${sealed.toString('base64url')}`;
}

/* The authorization code flow. The browser carries the challenge, so the callback may reach any replica. */

const pending = challengeSchema.extend({ next: z.string(), cli: cliAddress.optional() });

/** Named after the state, so that tabs can sign in side by side. */
function challengeCookie(state: string): Cookie {
  return { name: `planedeck_sso_${state.slice(0, 12)}`, path: CALLBACK_PATH, lifetimeMs: CHALLENGE_LIFETIME_MS };
}

export async function beginSingleSignOn(
  { auth, request: { headers } }: SignInExchange,
  query: { next?: string; cli?: string },
): Promise<Response> {
  const provider = providerOf(auth);
  const wanted = safeReturnPath(query.next ?? null);
  const next = wanted.length > MAX_RETURN_PATH ? safeReturnPath(null) : wanted;
  const challenge = newChallenge();
  const redirectUri = browserOrigin(headers, auth.config.publicUrls) + CALLBACK_PATH;
  const saved = Buffer.from(JSON.stringify({ ...challenge, next, cli: query.cli })).toString('base64url');
  return auth.signInLimit
    .attempt(() => provider.authorizationUrl(redirectUri, challenge))
    .then(
      ({ href }) => redirect(href, setCookie(headers, auth.config, challengeCookie(challenge.state), saved)),
      (error: unknown) => redirect(reported(error, next)),
    );
}

export async function finishSingleSignOn(
  { auth, request: { headers, url } }: SignInExchange,
  query: { state: string },
): Promise<Response> {
  const { config } = auth;
  const provider = providerOf(auth);
  const cookie = challengeCookie(query.state);
  const saved = Buffer.from(readCookie(headers, config, cookie) ?? '', 'base64url').toString();
  const challenge = orUndefined(() => pending.parse(JSON.parse(saved)));
  if (challenge?.state !== query.state) return redirect(failurePage('expired'));
  const next = safeReturnPath(challenge.next);
  const spent = setCookie(headers, config, cookie);

  try {
    const callback = new URL(CALLBACK_PATH + new URL(url).search, browserOrigin(headers, config.publicUrls));
    const login = await auth.signInLimit.attempt(() => provider.redeem(callback, challenge));
    await auth.actorFor(login).catch((error: unknown) => {
      if (!isAppError(error, 'Unauthenticated') && !isKubeError(error, 403)) throw error;
      throw new SignInError(login.grant?.identity && isKubeError(error) ? 'impersonation' : 'cluster', error.message);
    });
    if (challenge.cli) return redirect(await handOver(auth, challenge.cli, login), spent);
    return redirect(next, spent, setCookie(headers, config, loginCookie(headers), await auth.logins.open(login)));
  } catch (error) {
    return redirect(reported(error, next), spent);
  }
}

function providerOf(auth: Authenticator): Provider {
  if (!auth.provider) throw new AppError('NotFound', 'Single sign-on is off. Start Planedeck with --oidc-issuer.');
  return auth.provider;
}

/** Logs a failure, and gives the page that explains it. */
function reported(error: unknown, next: string): string {
  const failure = failureOf(error);
  const [cause, remedy] = [messageOf(error), SIGN_IN_FAILURES[failure]];
  log.warn('a sign-in failed', { failure, cause, remedy: remedy === cause ? undefined : remedy });
  return failurePage(failure, next);
}

/** The page gets a code and never a text, or a link could make it say anything. */
function failurePage(failure: SignInFailure, next?: string): string {
  return `/sign-in?${new URLSearchParams({ failure, ...(next && { next }) })}`;
}
