import type { z } from 'zod';
import type { Follows } from '../fleet/notices';

export const API_ROOT = '/api/v1';

export const CP = '/namespaces/{namespace}/control-planes';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** One call of the API. Its key in the table is its operation id, and the name of the function that answers it. */
export interface Call {
  /** Under `API_ROOT`, with `{name}` for each of `params`. */
  route: `${Method} /${string}`;
  summary: string;
  params?: z.ZodType;
  /** JSON, `uploadedFile` or `streamedFile`. */
  body?: z.ZodType;
  /** In bytes. The default is 1 MB. */
  bodyLimit?: number;
  /** Checked before the body is read, for a call whose body may be large. */
  adminOnly?: true;
  /** Which of a user's limits it counts against. The default is `read` for a GET, and `write` for the rest. */
  lane?: 'file' | 'snapshot' | 'stream';
  query?: z.ZodType;
  /** The status of a successful reply. The default is 200. */
  status?: 201 | 202 | 204 | 303;
  /** The schema of a JSON reply. */
  reply?: z.ZodType;
  /** The reply where the body asks for a dry run. Its status is the same. */
  dryRunReply?: z.ZodType;
  /** What a refusal may hold beside `error`. */
  refusal?: z.ZodType;
  /** The media type of a reply that is a file or a stream. */
  produces?: string;
  /** The schema of a file that is JSON. */
  file?: z.ZodType;
  /** Which change notices outdate the reply. Without it, as for a dry run, that is `fleet`. */
  follows?: Follows;
  /** The pages of a linked Planedeck may read it. */
  linked?: true;
  /** For signing in and out, and nothing else. */
  anonymous?: true;
}

/** A read must say what it follows. */
export type Calls = Record<
  string,
  Call & ({ route: `${Exclude<Method, 'GET'>} /${string}` } | { reply?: never } | { follows: Follows })
>;

type Define<Shared = unknown> = <
  const Route extends Call['route'],
  const Parts extends Omit<Call, 'route' | 'summary'>,
>(
  route: Route,
  summary: string,
  parts: Parts,
) => Parts & Shared & { route: Route; summary: string };

export const call: Define = (route, summary, parts) => ({ route, summary, ...parts });

/** The same for the calls about one thing, such as a tenant, whose routes all have these parameters. */
export function callsWith<Params extends z.ZodType>(params: Params): Define<{ params: Params }> {
  return (route, summary, parts) => ({ route, summary, params, ...parts });
}

export interface Download {
  fileName: string;
  /** A large file comes in pieces, which are made only as fast as the client reads them. */
  text: string | AsyncIterable<string>;
}

/** A file that is too large to hold. A client that gets fewer bytes than `length` knows that it was cut short. */
export interface StreamedDownload {
  fileName: string;
  length: number;
  bytes: AsyncIterable<Uint8Array> | Uint8Array[];
}

type Part<C, Key extends string> = C extends Record<Key, infer Schema> ? [z.output<Schema>] : [];

/** What a call's function takes after its context: whichever of these three the call has, in this order. */
export type Inputs<C extends Call> = [...Part<C, 'params'>, ...Part<C, 'body'>, ...Part<C, 'query'>];

export type Reply<C extends Call> = C extends { produces: string }
  ? C['produces'] extends 'application/gzip'
    ? StreamedDownload
    : Download
  : [...Part<C, 'reply'>, ...Part<C, 'dryRunReply'>][number];

export function splitRoute({ route }: Pick<Call, 'route'>): [method: Method, path: string] {
  return route.split(' ') as [Method, string];
}
