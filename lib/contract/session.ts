import { z } from 'zod';
import { migrationNoticeSchema } from '../migration/api';
import { namedObject } from '../named-object';
import { denials, scopeSchema } from '../schemas/replies';
import {
  signInLinkQuery,
  signInOptionsSchema,
  signInRequest,
  singleSignOnCallbackQuery,
  singleSignOnQuery,
} from '../sign-in/api';
import type { Calls } from './call';

const sessionSchema = namedObject('Session', {
  user: z.string(),
  platformAdmin: z.boolean(),
  cluster: z.string(),
  readOnly: z.boolean(),
  /** Null while kplane's CRDs are absent. */
  scope: scopeSchema.nullable(),
  stale: z.boolean(),
  /** Features that are off because an API or a permission is missing. Only platform admins are told. */
  limitations: z.array(z.string()),
  /** No admission webhook is registered, so kubectl bypasses the guards. Only platform admins are told. */
  unguarded: z.boolean(),
  denied: denials('create'),
  /** The unfinished migration, if there is one. Only platform admins are told of a move. */
  migration: migrationNoticeSchema.nullable(),
});
export type Session = z.infer<typeof sessionSchema>;

export const SESSION_CALLS = {
  getSignInOptions: {
    route: 'GET /sign-in',
    summary: 'The ways to sign in',
    anonymous: true,
    follows: 'session',
    reply: signInOptionsSchema,
  },
  signIn: {
    route: 'POST /sign-in',
    summary: 'Sign in with a Kubernetes token',
    anonymous: true,
    body: signInRequest,
    reply: namedObject('SignedIn', { user: z.string() }),
  },
  signInByLink: {
    route: 'GET /sign-in/link',
    summary: "Sign in once as the kubeconfig's user",
    anonymous: true,
    query: signInLinkQuery,
    status: 303,
  },
  beginSingleSignOn: {
    route: 'GET /sign-in/oidc',
    summary: 'Begin single sign-on',
    anonymous: true,
    query: singleSignOnQuery,
    status: 303,
  },
  finishSingleSignOn: {
    route: 'GET /sign-in/oidc/callback',
    summary: 'Finish single sign-on',
    anonymous: true,
    query: singleSignOnCallbackQuery,
    status: 303,
  },
  getSession: {
    route: 'GET /session',
    summary: 'The user, and the state of the cluster',
    follows: 'session',
    reply: sessionSchema,
  },
  signOut: { route: 'DELETE /session', summary: 'Sign out', anonymous: true, status: 204 },
  streamNotices: { route: 'GET /events', summary: 'Stream change notices', produces: 'text/event-stream' },
  getOpenApiDocument: {
    route: 'GET /openapi.json',
    summary: 'This document',
    follows: 'nothing',
    reply: z.looseObject({ openapi: z.string() }).meta({ id: 'OpenApiDocument' }),
  },
} as const satisfies Calls;
