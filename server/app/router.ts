import type { IncomingMessage, ServerResponse } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import {
  API_ROOT,
  splitRoute,
  type Call,
  type Download,
  type Inputs,
  type Reply,
  type StreamedDownload,
} from '@/lib/contract/call';
import { CONTRACT, type Contract, type OperationId } from '@/lib/contract/contract';
import { AppError, clientGone } from '@/lib/errors';
import { MAX_DEPTH, requireWithin } from '@/lib/json';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { streamedFile, uploadedFile } from '@/lib/schemas/fields';
import { validate } from '@/lib/schemas/validate';
import type { ProxyAddress } from '../access/certificate';
import type { Cluster, Context } from '../cluster/cluster';
import { MEGABYTE, readBytes, readJson, streamBytes } from '../http/body';
import { errorResponse } from '../http/errors';
import { proxyAddress } from '../http/proxy';
import { sendFile } from '../http/send-file';
import { getLink } from '../links/commands';
import { failureForLink, isLinkedOrigin } from '../links/sharing';
import type { Authenticator } from '../sign-in/authenticator';
import * as signInHandlers from '../sign-in/handlers';
import type { SignInExchange } from '../sign-in/handlers';
import * as commands from './commands';
import { streamNotices } from './notice-stream';
import { methodsAt, needsBody, openApiDocument } from './routes';
import { UserLimits } from './user-limits';

const BYTES_PER_VALUE = 25;

type Answer<Id extends OperationId, Given, Result> = (given: Given, ...inputs: Inputs<Contract[Id]>) => Promise<Result>;

/** For a command that has to know where kubectl reaches this Planedeck. */
function withProxyAddress<Given extends unknown[], Result>(
  command: (context: Context, address: ProxyAddress, ...inputs: Given) => Result,
): (exchange: Context & SignInExchange, ...inputs: Given) => Result {
  return (exchange, ...inputs) => {
    const { publicUrls } = exchange.auth.config;
    return command(exchange, { ...proxyAddress(exchange.request.headers, publicUrls), publicUrls }, ...inputs);
  };
}

let openApi: ReturnType<typeof openApiDocument> | undefined;

/** The calls that need more than a cluster and an actor. */
const HANDLERS = {
  ...signInHandlers,
  getLink,
  streamNotices,
  createAccess: withProxyAddress(commands.grantAccess),
  downloadKubeconfig: withProxyAddress(commands.kubeconfigFile),
  describeKubeconfig: withProxyAddress(commands.kubeconfigInfo),
  getRouting: withProxyAddress(commands.getRouting),
  createTrace: withProxyAddress(commands.createTrace),
  getOpenApiDocument: async () => (openApi ??= openApiDocument()),
  getStatus: (exchange: Context & SignInExchange) => commands.checkInstallation(exchange, exchange.auth.provider),
};

/** A call without a function, or with one that takes or gives something else, fails the type check here. */
const ANSWERS: {
  [Id in OperationId]: Id extends keyof typeof HANDLERS
    ? Answer<
        Id,
        SignInExchange & { outgoing: ServerResponse } & (Contract[Id] extends { anonymous: true } ? unknown : Context),
        Reply<Contract[Id]> | Response
      >
    : Answer<Id, Context, Reply<Contract[Id]>>;
} = { ...commands, ...HANDLERS };

/** Serves the contract. Each call authenticates, waits for its user's turn, validates, and then runs. */
export function apiRouter(cluster: Cluster, auth: Authenticator): Hono<{ Bindings: HttpBindings }> {
  const router = new Hono<{ Bindings: HttpBindings }>();
  const limits = new UserLimits();
  for (const [id, call] of Object.entries<Call>(CONTRACT)) {
    const [method, path] = splitRoute(call);
    const answer = ANSWERS[id as OperationId] as (given: object, ...inputs: unknown[]) => Promise<unknown>;
    router.on(method, API_ROOT + path.replace(/\{(\w+)\}/g, ':$1'), async ({ req, env }) => {
      const { raw: request } = req;
      const client = new AbortController();
      const closed = new Promise((resolve) => env.outgoing.once('close', resolve)).then(() => client.abort());
      const via = `${request.method} ${req.path.slice(API_ROOT.length)}`;
      const actor = call.anonymous ? undefined : await auth.authenticate(request.headers, via);
      const leave =
        actor && (await limits.enter(actor.identity.username, call.lane ?? (method === 'GET' ? 'read' : 'write')));
      try {
        if (client.signal.aborted) throw clientGone();
        if (call.adminOnly) await actor?.require(PLATFORM_ADMIN);
        const inputs = await readInputs(call, request, env.incoming, req.param());
        return respond(
          call,
          await answer(
            { cluster, actor, signal: client.signal, auth, request, outgoing: env.outgoing },
            ...Object.values(inputs),
          ),
          env.outgoing,
        );
      } catch (error) {
        throw error === env.incoming.errored ? clientGone() : error;
      } finally {
        // So that the user's next request finds it.
        await actor?.recorded;
        // A stream or a file is under way until its last byte.
        void closed.then(leave);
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
    .onError((error, { req }) => {
      const failure = errorResponse(error);
      const { status } = failure;
      const body = isLinkedOrigin(req.header('origin'), auth.config.link) ? failureForLink(failure) : failure.body;
      const { retryAfter } = body.error;
      return Response.json(body, { status, headers: retryAfter ? { 'Retry-After': String(retryAfter) } : {} });
    });
}

/** In the order of `Inputs`. */
async function readInputs(
  call: Call,
  request: Request,
  incoming: IncomingMessage,
  path: object,
): Promise<Record<string, unknown>> {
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
          : body === streamedFile
            ? streamBytes(incoming, bodyLimit)
            : validate(body, modest(await readJson(request, bodyLimit, !needsBody(call)), bodyLimit)),
    }),
    ...(query && { query: options }),
  };
}

/** The work on a body grows with its values, and holds up every other request. */
function modest(body: unknown, bodyLimit: number): unknown {
  requireWithin(body, { values: bodyLimit / BYTES_PER_VALUE, depth: MAX_DEPTH }, 'The request body');
  return body;
}

function respond({ status, produces }: Call, result: unknown, outgoing: ServerResponse): Response {
  if (result instanceof Response) return result;
  if (!produces) return Response.json(result, { status });
  const file = result as Download | StreamedDownload;
  const headers = { 'Content-Type': produces, 'Content-Disposition': `attachment; filename="${file.fileName}"` };
  if ('bytes' in file) sendFile(outgoing.writeHead(200, { ...headers, 'Content-Length': file.length }), file.bytes);
  else if (typeof file.text === 'string') return new Response(file.text, { headers });
  else sendFile(outgoing.writeHead(200, headers), file.text);
  return RESPONSE_ALREADY_SENT;
}
