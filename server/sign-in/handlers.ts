import { API_ROOT } from '@/lib/contract/call';
import { AppError } from '@/lib/errors';
import { withQuery } from '@/lib/paths';
import type { SignInOptions, SignInRequest } from '@/lib/sign-in/api';
import type { Authenticator } from './authenticator';
import { handOver } from './cli-login';
import { loginCookie, loginIn, setCookie } from './cookie';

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
  const cookie = loginIn(headers);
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
  const cookie = loginIn(headers);
  if (cookie) await auth.signOut(cookie);
  return new Response(null, { status: 204, headers: [setCookie(headers, auth.config, loginCookie(headers))] });
}

/** Holding a personal token is reason enough to end it, so that a client whose login has expired can still sign out. */
export async function revokePresentedToken({ auth }: SignInExchange, { token }: { token: string }): Promise<Response> {
  await auth.grants.surrender(token);
  return new Response(null, { status: 204 });
}

export function redirect(location: string, ...cookies: [string, string][]): Response {
  return new Response(null, { status: 303, headers: [['Location', location], ...cookies] });
}
