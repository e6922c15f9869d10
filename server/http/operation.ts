import type { z } from 'zod';
import { validate } from '@/lib/schemas/validate';
import { AppError } from '@/lib/errors';
import { recording } from '../activity/recording';
import type { Caller } from '../cluster/actor';
import type { Runtime } from '../runtime';
import { sharedRuntime } from '../shared-runtime';
import { readJson } from './body';
import { errorReply } from './errors';

interface AnonymousContext {
  runtime: Runtime;
  request: Request;
}

export interface Context extends AnonymousContext {
  caller: Caller;
}

interface Definition<Base, Params, Query, Body> {
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** The body is a YAML or JSON file, which `run` reads itself. */
  takesFile?: boolean;
  /** In bytes. The default is 1 MB. */
  bodyLimit?: number;
  /** Of a successful reply. The default is 200. */
  status?: number;
  /** Resolves to a Response, or to a value to send as JSON. */
  run(context: Base & { params: Params; query: Query; body: Body }): Promise<unknown>;
}

/** What a call takes, for the OpenAPI document. */
export interface Signature extends Omit<Definition<unknown, unknown, unknown, unknown>, 'run'> {
  anonymous: boolean;
}

type Handle = (request: Request, route: { params: Promise<unknown> }) => Promise<Response>;
export type RouteHandler = Handle & { signature: Signature };

/** A route handler that authenticates, then validates, then runs, and records whatever that changed. */
export function operation<Params, Query, Body>(definition: Definition<Context, Params, Query, Body>): RouteHandler {
  const run: typeof definition.run = (context) => recording(context, () => definition.run(context));
  const handle = handler({ ...definition, run }, async (context) => ({
    ...context,
    caller: await context.runtime.auth.authenticate(context.request.headers),
  }));
  return Object.assign(handle, { signature: { ...definition, anonymous: false } });
}

/** For signing in and out, and nothing else. */
export function anonymousOperation<Params, Query, Body>(
  definition: Definition<AnonymousContext, Params, Query, Body>,
): RouteHandler {
  const handle = handler(definition, async (context) => context);
  return Object.assign(handle, { signature: { ...definition, anonymous: true } });
}

function handler<Base, Params, Query, Body>(
  definition: Definition<Base, Params, Query, Body>,
  admit: (context: AnonymousContext) => Promise<Base>,
): Handle {
  const mayBeEmpty = definition.body?.safeParse(undefined).success;
  return async (request, route) => {
    try {
      const context = await admit({ runtime: sharedRuntime(), request });
      // An empty filter, as a form sends it, is no filter.
      const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== '');
      const query = definition.query && validate(definition.query, Object.fromEntries(given));
      if (request.method !== 'GET') refuseUnknown(given, query ?? {});
      const result = await definition.run({
        ...context,
        params: (definition.params && validate(definition.params, await route.params)) as Params,
        query: query as Query,
        body: (definition.body &&
          validate(definition.body, await readJson(request, definition.bodyLimit, mayBeEmpty))) as Body,
      });
      return result instanceof Response ? result : Response.json(result, { status: definition.status });
    } catch (error) {
      const { status, body } = errorReply(error);
      const { retryAfter } = body.error;
      return Response.json(body, { status, headers: retryAfter ? { 'Retry-After': String(retryAfter) } : {} });
    }
  };
}

/** A write that ignored `dryRun`, or a mistyped precondition, would do what its caller was trying to avoid. */
function refuseUnknown(given: [string, string][], known: object): void {
  const field = given.find(([key]) => !Object.hasOwn(known, key))?.[0].slice(0, 100);
  if (field !== undefined)
    throw new AppError('Invalid', `${field} is not a parameter of this call. Nothing was changed.`, { field });
}
