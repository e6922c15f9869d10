import { z } from 'zod';
import { AppError, isAppError, messageOf, orUndefined } from '@/lib/errors';
import { safeReturnPath } from '@/lib/paths';
import { cliAddress } from '@/lib/sign-in/api';
import { failureOf, SIGN_IN_FAILURES, SignInError, type SignInFailure } from '@/lib/sign-in/failures';
import { browserOrigin } from '../http/proxy';
import { isKubeError } from '../kube/errors';
import { log } from '../process/log';
import type { Authenticator } from './authenticator';
import { handOver } from './cli-login';
import { loginCookie, readCookie, setCookie, type Cookie } from './cookie';
import { redirect, type SignInExchange } from './handlers';
import { newChallenge, type Provider } from './provider';

/* The authorization code flow. The browser carries the challenge, so the callback may reach any replica. */

const CALLBACK_PATH = '/api/v1/sign-in/oidc/callback';
const CHALLENGE_LIFETIME_MS = 10 * 60_000;
/** A cookie holds 4 kB. */
const MAX_RETURN_PATH = 2_000;

const pending = z.object({
  state: z.string(),
  nonce: z.string(),
  verifier: z.string(),
  next: z.string(),
  cli: cliAddress.optional(),
});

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
  const saved = Buffer.from(readCookie(headers, cookie) ?? '', 'base64url').toString();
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
