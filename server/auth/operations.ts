import { signInLinkQuery, signInRequest } from '@/lib/api/requests';
import type { Session, SignInOptions } from '@/lib/api/responses';
import { AppError } from '@/lib/errors';
import { isEmpty } from '@/lib/fleet/query';
import { CONTROL_PLANES } from '@/lib/kube/resources';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { anonymousOperation, operation } from '../http/operation';
import { writeRefusal } from '../writes';
import { loginCookie, readLoginCookie } from './cookie';

export const getSignInOptions = anonymousOperation({
  run: async ({ runtime }): Promise<SignInOptions> => ({
    users: runtime.config.signInUsers.map(({ name, description }) => ({ name, description })),
  }),
});

export const signIn = anonymousOperation({
  body: signInRequest,
  async run({ runtime: { auth, config }, request, body }) {
    const token =
      'token' in body
        ? body.token.trim().replace(/^Bearer\s+/i, '')
        : config.signInUsers.find(({ name }) => name === body.user)?.token;
    if (token === undefined) throw new AppError('Unauthenticated', 'There is no such user here.', { field: 'user' });
    const { identity } = await auth.callerFor({ token });
    const cookie = loginCookie(request.headers, await auth.logins.open({ token }));
    return Response.json({ user: identity.username }, { headers: { 'Set-Cookie': cookie } });
  },
});

export const signInByLink = anonymousOperation({
  query: signInLinkQuery,
  async run({ runtime: { auth }, request, query }) {
    if (!auth.redeemLinkCode(query.code))
      return new Response(null, { status: 303, headers: { Location: '/sign-in?link=spent' } });
    const cookie = loginCookie(request.headers, await auth.logins.open('self'));
    return new Response(null, { status: 303, headers: { Location: '/', 'Set-Cookie': cookie } });
  },
});

export const signOut = anonymousOperation({
  async run({ runtime: { auth }, request }) {
    const cookie = readLoginCookie(request.headers);
    if (cookie) await auth.logins.close(cookie);
    return new Response(null, { status: 204, headers: { 'Set-Cookie': loginCookie(request.headers) } });
  },
});

export const getSession = operation({
  async run({ runtime, caller }): Promise<Session> {
    const { cache, cluster, config } = runtime;
    const [platformAdmin, creatable] = await Promise.all([caller.isPlatformAdmin(), caller.visibility('create')]);
    const createDenial = isEmpty(creatable) ? describeDenial(permission('create', CONTROL_PLANES)) : null;
    return {
      user: caller.identity.username,
      platformAdmin,
      cluster: cluster.name,
      readOnly: config.readOnly,
      scope: cache.scope ?? null,
      stale: cache.watches.isStale,
      limitations: platformAdmin ? cache.watches.limitations() : [],
      migration: cache.migrations.notice(platformAdmin),
      denied: { create: writeRefusal(runtime)?.message ?? createDenial },
    };
  },
});
