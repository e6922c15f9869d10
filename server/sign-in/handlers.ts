import type { Session, SignInOptions } from '@/lib/api/responses';
import { AppError } from '@/lib/errors';
import { isEmpty } from '@/lib/fleet/query';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { signInLinkQuery, signInRequest } from '@/lib/sign-in/api';
import { anonymousOperation, operation } from '../http/operation';
import { writeRefusal } from '../writes';
import { loginCookie, readCookie, setCookie } from './cookie';

export const getSignInOptions = anonymousOperation({
  run: async ({ runtime }): Promise<SignInOptions> => ({
    users: runtime.config.signInUsers.map(({ name, description }) => ({ name, description })),
    singleSignOn: runtime.auth.provider !== undefined,
  }),
});

export const signIn = anonymousOperation({
  body: signInRequest,
  run: ({ runtime: { auth, config }, request: { headers }, body }) =>
    auth.signInLimit.attempt(async () => {
      const token =
        'token' in body
          ? body.token.trim().replace(/^Bearer\s+/i, '')
          : config.signInUsers.find(({ name }) => name === body.user)?.token;
      if (token === undefined) throw new AppError('Unauthenticated', 'There is no such user here.', { field: 'user' });
      const { identity } = await auth.callerFor({ token });
      const cookie = setCookie(headers, config, loginCookie(headers), await auth.logins.open({ token }));
      return Response.json({ user: identity.username }, { headers: [cookie] });
    }),
});

export const signInByLink = anonymousOperation({
  query: signInLinkQuery,
  status: 303,
  async run({ runtime: { auth, config }, request: { headers }, query }) {
    if (!(await auth.signInLimit.attempt(async () => auth.redeemLinkCode(query.code))))
      return new Response(null, { status: 303, headers: { Location: '/sign-in?link=spent' } });
    const cookie = setCookie(headers, config, loginCookie(headers), await auth.logins.open('self'));
    return new Response(null, { status: 303, headers: [['Location', '/'], cookie] });
  },
});

export const signOut = anonymousOperation({
  status: 204,
  async run({ runtime: { auth, config }, request: { headers } }) {
    const cookie = readCookie(headers, loginCookie(headers));
    if (cookie) await auth.signOut(cookie);
    return new Response(null, { status: 204, headers: [setCookie(headers, config, loginCookie(headers))] });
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
      unguarded: platformAdmin && runtime.admission.state === 'off',
      migration: cache.migrations.notice(platformAdmin),
      denied: { create: writeRefusal(runtime)?.message ?? createDenial },
    };
  },
});
