import { z } from 'zod';
import type { Session, SignInOptions } from '../api/responses';
import { signInLinkQuery, signInRequest, singleSignOnCallbackQuery, singleSignOnQuery } from '../sign-in/api';
import type { Calls } from './call';

export const SESSION_CALLS = {
  getSignInOptions: {
    route: 'GET /sign-in',
    summary: 'The ways to sign in',
    anonymous: true,
    follows: 'session',
    reply: z.custom<SignInOptions>(),
  },
  signIn: {
    route: 'POST /sign-in',
    summary: 'Sign in with a Kubernetes token',
    anonymous: true,
    body: signInRequest,
    reply: z.custom<{ user: string }>(),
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
    reply: z.custom<Session>(),
  },
  signOut: { route: 'DELETE /session', summary: 'Sign out', anonymous: true, status: 204 },
  streamNotices: { route: 'GET /events', summary: 'Stream change notices', produces: 'text/event-stream' },
  getOpenApiDocument: {
    route: 'GET /openapi.json',
    summary: 'This document',
    follows: 'nothing',
    reply: z.custom<object>(),
  },
} as const satisfies Calls;
