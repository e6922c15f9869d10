import { z } from 'zod';
import { API_ROOT, splitRoute, type Call, type Method } from '@/lib/contract/call';
import { CONTRACT } from '@/lib/contract/contract';
import { AppError } from '@/lib/errors';
import { streamedFile, uploadedFile } from '@/lib/schemas/fields';

/* What `planedeck api` and its completion know from the contract. */

/** Without the redirects that sign a browser in. */
export const CALLS = Object.values<Call>(CONTRACT).filter(({ status }) => status !== 303);

/** The URL of a path under the API. Whatever is typed, it is on `server`, since the token goes with it. */
export function urlOfPath(server: string, path: string): URL {
  const url = /^\/(?!\/)[^#\\\p{Cc}]*$/u.test(path)
    ? new URL(server + (path.startsWith(`${API_ROOT}/`) ? path : API_ROOT + path))
    : undefined;
  if (url?.origin === server && url.pathname.startsWith(`${API_ROOT}/`) && !/\/(\/|$)/.test(url.pathname)) return url;
  throw new AppError(
    'Invalid',
    `Give a path under ${API_ROOT}, such as /tenants, with no "#" and no final "/". To choose the server, pass --server.`,
  );
}

/** The call that a URL belongs to. Undefined for a path that the contract lacks, which a newer server may have. */
export function callAt(method: Method, { pathname }: URL): Call | undefined {
  const path = pathname.slice(API_ROOT.length);
  const templateOf = (call: Call): string => splitRoute(call)[1];
  const fits = (call: Call): boolean =>
    new RegExp(
      `^${templateOf(call)
        .replaceAll('.', '\\.')
        .replace(/\{\w+\}/g, '[^/]+')}$`,
    ).test(path);
  // Those with fewer parameters first, since `/migrations/inventory` is not the migration of that name.
  const fitting = Object.values<Call>(CONTRACT)
    .filter(fits)
    .sort((a, b) => templateOf(a).split('{').length - templateOf(b).split('{').length);
  const call = fitting.find((each) => splitRoute(each)[0] === method);
  if (call && !CALLS.includes(call))
    throw new AppError('Invalid', `${call.route} is for a browser. Sign in with "planedeck login".`);
  return call;
}

const hasField = (schema: z.ZodType | undefined, field: string): boolean =>
  schema instanceof z.ZodObject && field in schema.shape;

/** The parameters in a URL that its call does not take. */
export const strayParameters = ({ query }: Call, { searchParams }: URL): string[] =>
  query && !(query instanceof z.ZodObject)
    ? []
    : [...new Set(searchParams.keys())].filter((key) => !hasField(query, key));

/** Its dry run answers with a plan, whose confirmation the real call takes. */
export const hasPlan = ({ query, reply }: Call): boolean =>
  hasField(query, 'dryRun') && hasField(query, 'confirm') && hasField(reply, 'plan');

/** What a call takes, as JSON Schema. */
export function explain(call: Call): object {
  const { route, summary, params, query, body, produces } = call;
  const schemaOf = (schema?: z.ZodType): object | undefined =>
    schema && { ...z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }), $schema: undefined };
  const isFile = body === uploadedFile || body === streamedFile;
  return {
    route,
    summary,
    hasPlan: hasPlan(call),
    params: schemaOf(params),
    query: schemaOf(query),
    body: isFile ? { description: 'A file, which --data @FILE sends.' } : schemaOf(body),
    produces,
  };
}
