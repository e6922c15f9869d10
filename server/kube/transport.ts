import type { ClientRequest, IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { messageOf, orUndefined } from '@/lib/errors';
import { sleep } from '../process/timing';
import type { Connection, Credentials } from './connection';
import { isKubeError, KubeError, type Principal } from './errors';

export interface KubeCall {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
  /** For the whole exchange, the body included. */
  timeoutMs?: number;
  /** An answer past this size fails with 413. */
  maxBytes?: number;
  /** Sent as If-None-Match, which makes a 304 a success. */
  etag?: string;
  /** An integer that a number would round comes as a bigint. */
  exact?: boolean;
  /** In place of `JSON`, for the body and for the answer. */
  codec?: { parse(text: string): unknown; stringify(body: unknown): string };
  /** Sent as Impersonate-User, to see whether that header arrives. */
  impersonate?: string;
  /** Safe to send twice. GETs always are. */
  repeatable?: boolean;
}

export const DEFAULT_TIMEOUT_MS = 10_000;
/** The reason of a KubeError for a call that was never sent, because there was nothing to sign it with. */
export const NO_CREDENTIALS = 'NoCredentials';
const MAX_RETRIES = 3;

/**
 * Sends a call, and hands a successful response to `consume`. Every failure of the exchange is a KubeError.
 * The deadline covers waiting for credentials and every retry: locks count on no write leaving later than that.
 */
export async function exchange<T>(
  connection: Connection,
  principal: Principal,
  call: KubeCall,
  consume: (response: IncomingMessage) => Promise<T>,
): Promise<T> {
  const timeoutMs = call.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  // Half the time is left for the last try, or a plain refusal could turn into a write that may have happened.
  const lastTryAt = performance.now() + timeoutMs / 2;
  let outgoing: ClientRequest | undefined;
  let awaitsCredentials = false;
  let stopped: Error | undefined;
  let interrupt: ((cause: Error) => void) | undefined;
  const stop = (cause: string): void => {
    stopped ??= new Error(cause);
    outgoing?.destroy();
    interrupt?.(stopped);
  };
  const abort = (): void => stop('the call was cancelled');
  const timer = setTimeout(stop, timeoutMs, `no answer in ${timeoutMs / 1000} s`);
  if (call.signal?.aborted) abort();
  else call.signal?.addEventListener('abort', abort);

  /** Neither a plugin nor a proxy that is opening a tunnel can be cut short, so the call stops waiting for them. */
  const unlessStopped = <R>(start: () => Promise<R>): Promise<R> =>
    new Promise((resolve, reject) => {
      interrupt = reject;
      if (stopped) reject(stopped);
      else start().then(resolve, reject);
    });

  // With a string for a body, Node would encode the headers along with it, as UTF-8 a second time.
  const body = call.body === undefined ? undefined : Buffer.from((call.codec ?? JSON).stringify(call.body));
  const send = (credentials: Credentials): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      let answered = false;
      const attempt = request(urlOf(connection, call), {
        method: call.method,
        agent: credentials.agent,
        headers: {
          ...credentials.headers,
          Accept: call.accept ?? 'application/json',
          'User-Agent': 'planedeck',
          ...(call.impersonate && { 'Impersonate-User': call.impersonate }),
          ...(call.etag && { 'If-None-Match': call.etag }),
          ...(body && { 'Content-Type': call.contentType ?? 'application/json', 'Content-Length': body.length }),
        },
      });
      outgoing = attempt;
      attempt.on('response', (incoming) => {
        answered = true;
        resolve(incoming);
      });
      attempt.on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as it is taken from the pool.
        const wasIdle = attempt.reusedSocket && error.code === 'ECONNRESET' && !answered && !stopped;
        if (wasIdle && (call.method === 'GET' || call.repeatable)) resolve(send(credentials));
        else reject(error);
      });
      attempt.end(body);
    });

  try {
    for (let retries = 0; ; retries++) {
      awaitsCredentials = !stopped;
      const credentials = await unlessStopped(() => connection.credentials());
      awaitsCredentials = false;
      const response = await unlessStopped(() => send(credentials));

      const status = response.statusCode ?? 0;
      if ((status >= 200 && status < 300) || (status === 304 && call.etag)) return await consume(response);
      if (status === 401) connection.forget(credentials);
      const retryAfterMs = Number(response.headers['retry-after'] || NaN) * 1000;
      const text = await readText(response, principal, call);
      const refusal = new KubeError(principal, status, statusOf(text), retryAfterMs || undefined);

      // A 429 is given before any work is done, so a write can be sent again too. The jitter spreads a burst.
      const pause = retryAfterMs * (1 + Math.random() / 4);
      const hasTime = pause >= 0 && performance.now() + pause < lastTryAt;
      // A reflector must hear at once that it has no watch, or its store would pass for current.
      if (status !== 429 || call.query?.watch || retries === MAX_RETRIES || !hasTime) throw refusal;
      await sleep(pause, call.signal);
      if (stopped) throw refusal;
    }
  } catch (error) {
    if (isKubeError(error)) throw error;
    outgoing?.destroy();
    const cause = messageOf(stopped ?? error) || 'connection failed';
    if (!awaitsCredentials) throw new KubeError(principal, 0, { message: `Cannot reach the API server: ${cause}` });
    const message = stopped ? `Still waiting for a credential plugin or an identity provider: ${cause}.` : cause;
    throw new KubeError(principal, 0, { reason: NO_CREDENTIALS, message });
  } finally {
    clearTimeout(timer);
    call.signal?.removeEventListener('abort', abort);
  }
}

/** By events, which for a small answer cost a fraction of what iterating the stream does. */
export function readText(
  response: IncomingMessage,
  principal: Principal,
  { maxBytes = Infinity }: KubeCall,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    response.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= maxBytes) return void chunks.push(chunk);
      reject(new KubeError(principal, 413, { message: `The answer is over ${maxBytes / 2 ** 20} MiB.` }));
      response.destroy();
    });
    response.on('end', () => resolve(Buffer.concat(chunks.splice(0)).toString()));
    response.on('error', reject);
  });
}

function urlOf({ server }: Connection, { path, query = {} }: KubeCall): URL {
  const url = new URL(server + path);
  for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, String(value));
  return url;
}

function statusOf(body: string): { message?: string } {
  return (
    orUndefined(() => ({ ...(JSON.parse(body) as object) })) ?? { message: body.trim().slice(0, 200) || undefined }
  );
}
