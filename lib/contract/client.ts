import type { z } from 'zod';
import { AppError, isAppError } from '../errors';
import { NO_NAMESPACE, withQuery } from '../paths';
import type { ErrorBody } from '../problems/api';
import { API_ROOT, splitRoute } from './call';
import type { Contract, OperationId } from './contract';

/* Calls are named by their route, and only the table's types are imported, so a page ships none of its schemas. */

type ByRoute = { [Id in OperationId as Contract[Id]['route']]: Contract[Id] };

export type Route = keyof ByRoute;
/** The routes whose entry in the table has this shape. */
export type RouteWith<Shape> = { [R in Route]: ByRoute[R] extends Shape ? R : never }[Route];
export type JsonRoute = RouteWith<{ reply: z.ZodType } | { file: z.ZodType }>;

type Part<Key extends string, Value> = object extends Value ? { [K in Key]?: Value } : { [K in Key]: Value };
/** Values as the server has them once parsed, so a limit is a number. Those with a default can be left out. */
type Query<Schema> = { [Key in keyof z.input<Schema>]: z.output<Schema>[Key & keyof z.output<Schema>] };
type Body<Schema> = z.input<Schema> extends Uint8Array | AsyncIterable<Uint8Array> ? Blob : z.input<Schema>;

/** A query can also be `URLSearchParams`, for filters that a user typed and the server is to judge. */
export type CallInput<R extends Route, C = ByRoute[R]> = (C extends { params: infer S }
  ? { params: z.output<S> }
  : { params?: never }) &
  (C extends { query: infer S } ? Part<'query', Query<S> | URLSearchParams> : { query?: never }) &
  (C extends { body: infer S } ? { body: Body<S> } : { body?: never }) &
  // Such a dry run has another reply, which `plan` gives.
  (C extends { dryRunReply: z.ZodType } ? { body: { dryRun?: never } } : unknown);

type Output<C, Key extends string> = C extends Record<Key, infer Schema> ? z.output<Schema> : never;
export type ReplyOf<R extends Route> = Output<ByRoute[R], 'reply'> | Output<ByRoute[R], 'file'>;

interface AnyInput {
  params?: object;
  query?: object;
  body?: unknown;
}

export interface Client {
  /** Resolves to the JSON reply. Every failure is an AppError with the server's code. */
  call<R extends JsonRoute>(route: R, input: CallInput<R>, signal?: AbortSignal): Promise<ReplyOf<R>>;
  /** The same for a reply that is a file or is empty. */
  send<R extends Route>(route: R, input: CallInput<R>, signal?: AbortSignal): Promise<Response>;
  /** The dry run of a call that would start a job. */
  plan<R extends RouteWith<{ dryRunReply: z.ZodType }>>(
    route: R,
    input: CallInput<R>,
    signal?: AbortSignal,
  ): Promise<Output<ByRoute[R], 'dryRunReply'>>;
}

/** A call's URL, from the root of the site. */
export function urlOf<R extends Route>(route: R, input: CallInput<R>): string {
  const { params = {}, query }: AnyInput = input;
  const values = new Map<string, string | undefined>(Object.entries(params));
  const path = splitRoute({ route })[1].replace(/\{(\w+)\}/g, (_, key: string) =>
    encodeURIComponent(values.get(key) || NO_NAMESPACE),
  );
  return withQuery(API_ROOT + path, query instanceof URLSearchParams ? Object.fromEntries(query) : query);
}

/** What a reply that is no success says. */
export async function errorOf(response: Response): Promise<AppError> {
  const reply = (await response.json().catch(() => ({}))) as { error?: ErrorBody };
  const { code, message, ...details } = reply.error ?? {
    code: 'Unavailable',
    message: `Planedeck answered ${response.status}.`,
  };
  return new AppError(code, message, details);
}

/** `baseUrl` has no final slash. Give a `fetch` of your own to add a token, or to trust a CA. */
export function createClient(options: { baseUrl?: string; fetch?: typeof fetch } = {}): Client {
  async function send<R extends Route>(route: R, input: CallInput<R>, signal?: AbortSignal): Promise<Response> {
    const { body }: AnyInput = input;
    const content =
      body === undefined || body instanceof Blob
        ? { body }
        : { body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } };
    const url = (options.baseUrl ?? '') + urlOf(route, input);
    const [method] = splitRoute({ route });
    const response = await (options.fetch ?? fetch)(url, { method, signal, ...content }).catch((error: unknown) => {
      throw signal?.aborted || isAppError(error) ? error : new AppError('Unavailable', 'Planedeck cannot be reached.');
    });
    if (response.ok) return response;
    throw await errorOf(response);
  }

  const call = async <R extends Route, Reply>(route: R, input: CallInput<R>, signal?: AbortSignal): Promise<Reply> =>
    (await send(route, input, signal)).json() as Promise<Reply>;
  return {
    call,
    send,
    plan: (route, input, signal) => call(route, { ...input, body: { ...input.body, dryRun: true } }, signal),
  };
}
