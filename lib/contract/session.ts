import { z } from 'zod';
import { linkReplySchema, namedClusterSchema } from '../links/api';
import { migrationNoticeSchema } from '../migration/api';
import { namedObject } from '../named-object';
import { denials, scopeSchema } from '../schemas/replies';
import {
  cliAddress,
  signInLinkQuery,
  signInOptionsSchema,
  signInRequest,
  singleSignOnCallbackQuery,
  singleSignOnQuery,
} from '../sign-in/api';
import { call, type Calls } from './call';

const sessionSchema = namedObject('Session', {
  user: z.string(),
  platformAdmin: z.boolean(),
  /** The user may list control planes somewhere. */
  hasTenant: z.boolean(),
  cluster: z.string(),
  /** Only with `--name`. */
  named: namedClusterSchema.optional(),
  readOnly: z.boolean(),
  /** Null while kplane's CRDs are absent. */
  scope: scopeSchema.nullable(),
  stale: z.boolean(),
  /** Features that are off because an API or a permission is missing. Only platform admins are told. */
  limitations: z.array(z.string()),
  /** No admission webhook is registered, so kubectl bypasses the guards. Only platform admins are told. */
  unguarded: z.boolean(),
  /** How many namespaces that the user can see await a relink. */
  unlinked: z.number(),
  /** For a user who may make an organisation of their own, the quota that it gets. */
  selfServiceQuota: z.number().nullable(),
  helpUrl: z.string().nullable(),
  denied: denials('create'),
  /** The unfinished migration, if there is one. Only platform admins are told of a move. */
  migration: migrationNoticeSchema.nullable(),
});
export type Session = z.infer<typeof sessionSchema>;

export const SESSION_CALLS = {
  getSignInOptions: call('GET /sign-in', 'The ways to sign in', {
    anonymous: true,
    follows: 'session',
    reply: signInOptionsSchema,
  }),
  signIn: call('POST /sign-in', 'Sign in with a Kubernetes token', {
    anonymous: true,
    body: signInRequest,
    reply: namedObject('SignedIn', { user: z.string() }),
  }),
  signInByLink: call('GET /sign-in/link', "Sign in once as the kubeconfig's user", {
    anonymous: true,
    query: signInLinkQuery,
    status: 303,
  }),
  beginSingleSignOn: call('GET /sign-in/oidc', 'Begin single sign-on', {
    anonymous: true,
    query: singleSignOnQuery.extend({ cli: cliAddress.optional() }),
    status: 303,
  }),
  finishSingleSignOn: call('GET /sign-in/oidc/callback', 'Finish single sign-on', {
    anonymous: true,
    query: singleSignOnCallbackQuery,
    status: 303,
  }),
  signInCli: call('POST /sign-in/cli', 'Sign in a waiting "planedeck login" as the same user', {
    body: z.strictObject({ cli: cliAddress }),
    reply: namedObject('CliSignIn', { next: z.string() }),
  }),
  getSession: call('GET /session', 'The user, and the state of the cluster', {
    follows: 'session',
    reply: sessionSchema,
  }),
  getLink: call('GET /link', "Whether the calling page may read this Planedeck's lists", {
    anonymous: true,
    linked: true,
    follows: 'nothing',
    reply: linkReplySchema,
  }),
  signOut: call('DELETE /session', 'Sign out', { anonymous: true, status: 204 }),
  streamNotices: call('GET /events', 'Stream change notices', {
    linked: true,
    lane: 'stream',
    produces: 'text/event-stream',
  }),
  getOpenApiDocument: call('GET /openapi.json', 'This document', {
    follows: 'nothing',
    reply: z.looseObject({ openapi: z.string() }).meta({ id: 'OpenApiDocument' }),
  }),
} satisfies Calls;
