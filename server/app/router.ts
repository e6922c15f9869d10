import { Hono } from 'hono';
import { API_ROOT, splitRoute, type Call, type Download, type Inputs, type Reply } from '@/lib/contract/call';
import { CONTRACT, type Contract, type OperationId } from '@/lib/contract/contract';
import { AppError } from '@/lib/errors';
import { uploadedFile } from '@/lib/schemas/fields';
import { validate } from '@/lib/schemas/validate';
import type { Cluster, Context } from '../cluster/cluster';
import { MEGABYTE, readBytes, readJson } from '../http/body';
import { errorResponse } from '../http/errors';
import type { Authenticator } from '../sign-in/authenticator';
import * as signInHandlers from '../sign-in/handlers';
import type { SignInExchange } from '../sign-in/handlers';
import * as singleSignOn from '../sign-in/single-sign-on';
import * as commands from './commands';
import { streamNotices } from './notice-stream';
import { openApiDocument } from './openapi';
import { methodsAt, needsBody } from './routes';

type Answer<Id extends OperationId, Given, Result> = (given: Given, ...inputs: Inputs<Contract[Id]>) => Promise<Result>;

/** The calls that need more than a cluster and an actor. */
const HANDLERS = {
  ...signInHandlers,
  ...singleSignOn,
  streamNotices,
  getOpenApiDocument: async () => openApiDocument(),
  getStatus: (exchange: Context & SignInExchange) => commands.checkInstallation(exchange, exchange.auth.provider),
};

/** A call without a function, or with one that takes or gives something else, fails the type check here. */
const ANSWERS: {
  [Id in OperationId]: Id extends keyof typeof HANDLERS
    ? Answer<
        Id,
        SignInExchange & (Contract[Id] extends { anonymous: true } ? unknown : Context),
        Reply<Contract[Id]> | Response
      >
    : Answer<Id, Context, Reply<Contract[Id]>>;
} = { ...commands, ...HANDLERS };

/** Serves the contract. Each call authenticates, then validates, then runs. */
export function apiRouter(cluster: Cluster, auth: Authenticator): Hono {
  const router = new Hono();
  for (const [id, call] of Object.entries<Call>(CONTRACT)) {
    const [method, path] = splitRoute(call);
    const answer = ANSWERS[id as OperationId] as (given: object, ...inputs: unknown[]) => Promise<unknown>;
    router.on(method, API_ROOT + path.replace(/\{(\w+)\}/g, ':$1'), async ({ req }) => {
      const { raw: request } = req;
      const via = `${request.method} ${req.path.slice(API_ROOT.length)}`;
      const actor = call.anonymous ? undefined : await auth.authenticate(request.headers, via);
      const inputs = await readInputs(call, request, req.param());
      try {
        const result = await answer({ cluster, actor, auth, request }, ...Object.values(inputs));
        return respond(call, result);
      } finally {
        // So that the user's next request finds it.
        await actor?.recorded;
      }
    });
  }
  return router
    .notFound(async ({ req }) => {
      const Allow = methodsAt(req.path).join(', ');
      if (Allow) return new Response(null, { status: req.method === 'OPTIONS' ? 204 : 405, headers: { Allow } });
      await auth.authenticate(req.raw.headers);
      throw new AppError('NotFound', 'The API has no such route.');
    })
    .onError((error) => {
      const { status, body } = errorResponse(error);
      const { retryAfter } = body.error;
      return Response.json(body, { status, headers: retryAfter ? { 'Retry-After': String(retryAfter) } : {} });
    });
}

/** In the order of `Inputs`. */
async function readInputs(call: Call, request: Request, path: object): Promise<Record<string, unknown>> {
  const { params, body, query, bodyLimit = MEGABYTE } = call;
  // An empty filter, as a form sends it, is no filter.
  const given = [...new URL(request.url).searchParams].filter(([, value]) => value !== '');
  const options = query && validate(query, Object.fromEntries(given));
  // A write that ignored `dryRun`, or a mistyped precondition, would do what its caller was trying to avoid.
  const field = given.find(([key]) => !Object.hasOwn(options ?? {}, key))?.[0].slice(0, 100);
  if (field !== undefined && splitRoute(call)[0] !== 'GET')
    throw new AppError('Invalid', `${field} is not a parameter of this call. Nothing was changed.`, { field });
  return {
    ...(params && { params: validate(params, path) }),
    ...(body && {
      body:
        body === uploadedFile
          ? await readBytes(request, bodyLimit)
          : validate(body, await readJson(request, bodyLimit, !needsBody(call))),
    }),
    ...(query && { query: options }),
  };
}

function respond({ status, produces }: Call, result: unknown): Response {
  if (result instanceof Response) return result;
  if (!produces) return Response.json(result, { status });
  const { fileName, text } = result as Download;
  return new Response(text, {
    headers: { 'Content-Type': produces, 'Content-Disposition': `attachment; filename="${fileName}"` },
  });
}
