import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { splitRoute, type Call, type Method } from '@/lib/contract/call';
import { errorOf } from '@/lib/contract/client';
import { AppError, orUndefined } from '@/lib/errors';
import type { Plan, PlanQuery } from '@/lib/plan/api';
import { isErasing } from '@/lib/plan/words';
import { openFile } from '../files';
import { applyPlan, note, plainJson, plainLines, print, table } from '../output';
import { callAt, CALLS, explain, hasPlan, strayParameters, urlOfPath } from './api-calls';
import { connectToPlanedeck, type ClientOptions } from './connection';

export interface ApiOptions extends ClientOptions {
  data?: string;
  explain?: boolean;
  yes?: boolean;
}

const LISTED = '"planedeck api" lists the calls.';

export async function api(method: Method | undefined, path: string | undefined, options: ApiOptions): Promise<void> {
  const { output, data } = options;
  if (!method) return listCalls(options);
  if (!path) throw new AppError('Invalid', `Give a path too, such as /tenants. ${LISTED}`);
  // What is wrong with the path is said before any login is needed.
  const call = callAt(method, urlOfPath('http://planedeck.invalid', path));
  if (options.explain) {
    if (!call) throw new AppError('NotFound', `There is no call ${method} ${path}. ${LISTED}`);
    return print('json', explain(call), '');
  }
  requireUsable(method, call, options);

  const connection = await connectToPlanedeck(options);
  const url = urlOfPath(connection.server, path);
  const explained = `"planedeck api ${method} ${url.pathname} --explain" shows what it takes.`;
  // The server refuses them on a write, but a read with a mistyped filter would pass for a filtered one.
  const stray = call && method === 'GET' ? strayParameters(call, url) : [];
  if (stray.length > 0)
    note(`This call does not take ${stray.join(' or ')}, so the server ignores that part of the query. ${explained}`);
  const body = data === undefined ? undefined : await readBody(data);
  const send = async (query: PlanQuery = {}): Promise<Response> => {
    const target = new URL(url);
    for (const [key, value] of Object.entries(query)) target.searchParams.set(key, String(value));
    const response = await connection.fetch(target.href, { method, body });
    if (response.ok) return response;
    if (response.status === 405)
      throw new AppError('Invalid', `This path takes only ${response.headers.get('allow')}. ${LISTED}`);
    refusal = response.clone();
    const error = await errorOf(response);
    if (!call && response.status === 404) throw new AppError(error.code, `${error.message} ${LISTED}`);
    if (call?.body && !body && error.code === 'MalformedRequest')
      throw new AppError(error.code, `This call needs a body, so pass --data. ${explained}`);
    throw error;
  };

  async function sendAsPlanned(): Promise<Response> {
    const { plan } = (await (await send({ dryRun: true })).json()) as { plan: Plan };
    // Only a DELETE says by itself that it may erase, so a script has to agree to any other call that does.
    const isExplicit = method === 'DELETE' || !plan.effects.some(isErasing);
    const asking = { question: `Send ${method} ${path}?`, yes: options.yes || plan.effects.length === 0, isExplicit };
    return applyPlan(plan, asking, (confirm) => send({ confirm }));
  }

  let refusal: Response | undefined;
  // The server takes an empty parameter for none.
  const isOwnPlan = Boolean(url.searchParams.get('dryRun') || url.searchParams.get('confirm'));
  try {
    await printReply(await (call && hasPlan(call) && !isOwnPlan ? sendAsPlanned() : send()), output);
  } catch (error) {
    // A refusal may hold more than its message, such as a migration's blockers.
    if (refusal && isJson(refusal)) await printReply(refusal, output);
    throw error;
  }
}

function listCalls({ output }: ClientOptions): void {
  const items = CALLS.map((call) => ({
    method: splitRoute(call)[0],
    path: splitRoute(call)[1],
    summary: call.summary,
  }));
  const rows = items.map(({ method, path, summary }) => [method, path, summary]);
  print(output, { items }, table([['METHOD', 'PATH', 'SUMMARY'], ...rows]));
}

function requireUsable(method: Method, call: Call | undefined, { data, output }: ApiOptions): void {
  // The server would ignore it, and do what the body may have been meant to prevent.
  if (data !== undefined && (method === 'GET' || (call && !call.body)))
    throw new AppError('Invalid', 'This call takes no body. Put its parameters in the path, after a "?".');
  const isBinary = call?.produces === 'application/gzip';
  if (output && (isBinary || call?.produces === 'text/event-stream'))
    throw new AppError('Invalid', `This call gives ${call?.produces}, which is not JSON. Leave out -o json.`);
  if (isBinary && process.stdout.isTTY)
    throw new AppError('Invalid', 'This call gives a gzipped file. Send the output to a file, with "> FILE".');
}

async function readBody(data: string): Promise<Blob> {
  if (data === '@-') return new Blob([new Uint8Array(await buffer(process.stdin))]);
  return data.startsWith('@') ? openFile(data.slice(1), 'For a pipe, pass --data @-.') : new Blob([data]);
}

const isJson = ({ headers }: Response): boolean => /json/.test(headers.get('content-type') ?? '');

async function printReply(response: Response, output: 'json' | undefined): Promise<void> {
  const cutShort = (): never => {
    throw new AppError('Unavailable', 'The reply was cut short. Try again.');
  };
  if (isJson(response)) {
    const text = await response.text().catch(cutShort);
    const value = orUndefined((): unknown => JSON.parse(text));
    // JavaScript would round a large integer, so such a reply stays as it came.
    const json = JSON.stringify(value) === text ? JSON.stringify(value, null, 2) : text.trimEnd();
    process.stdout.write(`${process.stdout.isTTY ? plainJson(json) : json}\n`);
  } else if (output) {
    const file = response.body && {
      type: response.headers.get('content-type'),
      text: await response.text().catch(cutShort),
    };
    print(output, file ?? {}, '');
  } else {
    const decoder = new TextDecoder();
    // A file or a pipe gets the bytes as they came.
    const shown = (chunk: Uint8Array): Uint8Array | string =>
      process.stdout.isTTY ? plainLines(decoder.decode(chunk, { stream: true })) : chunk;
    try {
      for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>)
        if (!process.stdout.write(shown(chunk))) await once(process.stdout, 'drain');
    } catch {
      cutShort();
    }
  }
}
