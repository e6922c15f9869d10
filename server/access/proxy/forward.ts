import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { request as send } from 'node:https';
import { pipeline, Readable } from 'node:stream';
import { ProxyServer } from 'http-proxy-3';
import { objectNameIn, type Audited } from '@/lib/access/audit';
import { headersToClient, headersToServer, streamProtocol } from '@/lib/access/headers';
import { AppError } from '@/lib/errors';
import { MEGABYTE, readBytes } from '../../http/body';
import { isUpgrade } from '../../http/server';
import type { Upstream } from '../../shared-server/upstreams';

/** A little over what an API server takes. */
const MAX_BODY_BYTES = 4 * MEGABYTE;
/** A little over what etcd stores of one object. */
const MAX_NAMED_BYTES = 2 * MEGABYTE;

export interface Forwarding {
  upstream: Upstream;
  /** The path and query inside the control plane. */
  rest: string;
  /** In place of the request's own, which has been read. */
  body?: Uint8Array;
  /** Sees the answer before the client does. If it throws, the answer is dropped. */
  inspect(answer: IncomingMessage): void;
  fail(error: unknown): void;
}

const answers = new WeakMap<object, (answer: IncomingMessage) => void>();
const proxy = new ProxyServer({ changeOrigin: true, selfHandleResponse: true });
proxy.on('proxyRes', (answer, request) => answers.get(request)?.(answer));

/** Streams a request to a control plane, and its answer back. */
export function forward(request: IncomingMessage, response: ServerResponse, how: Forwarding): void {
  const { upstream, body } = how;
  const protocol = streamProtocol(request.headers);
  request.headers = headersToServer(request.headers, upstream.token);
  if (protocol && isUpgrade(response)) return tunnel(request, response, how, protocol);

  if (body) request.headers['content-length'] = String(body.length);
  request.url = how.rest;
  answers.set(request, (answer) => relay(answer, response, how));
  const options = { target: upstream.address, agent: upstream.agent, buffer: body && Readable.from([body]) };
  proxy.web(request, response, options, how.fail);
}

export function relay(answer: IncomingMessage, response: ServerResponse, { inspect, fail }: Forwarding): void {
  try {
    inspect(answer);
    response.writeHead(answer.statusCode ?? 502, headersToClient(answer.headers));
  } catch (error) {
    answer.destroy();
    return fail(error);
  }
  // A watch sends nothing at first, and its client waits for the headers.
  if (!answer.complete && !answer.headers['content-length']) response.flushHeaders();
  answer.pipe(response);
  // An answer that was cut short must not look whole.
  answer.once('error', () => response.destroy());
}

/**
 * For exec, attach and port-forward. The library takes only WebSocket, where older clients speak SPDY, and passes on
 * every header of a 101. No byte of the client's goes on until the server has switched, so a refused upgrade leaves
 * no open line to it.
 */
function tunnel(request: IncomingMessage, response: ServerResponse, how: Forwarding, protocol: string): void {
  const { address, agent } = how.upstream;
  const switching = { connection: 'Upgrade', upgrade: protocol };
  const headers = { ...request.headers, ...switching, 'content-length': '0' };
  const outgoing = send(address, { method: request.method, path: address.pathname + how.rest, headers, agent });
  response.once('close', () => outgoing.destroy());
  outgoing.on('error', how.fail).on('response', (answer) => {
    // The server may have handed this connection to a pod already, so no other request may use it.
    outgoing.shouldKeepAlive = false;
    relay(answer, response, how);
  });
  outgoing.on('upgrade', (answer, far, early) => {
    how.inspect(answer);
    response.writeHead(101, { ...headersToClient(answer.headers), ...switching }).flushHeaders();
    far.setTimeout(0).unshift(early);
    pipeline(request.socket, far, request.socket, () => [request.socket, far].forEach((each) => each.destroy()));
  });
  outgoing.end();
}

/** What a dry run of a namespace's creation showed: the name that it would get, or else the server's refusal. */
export type DryRunOutcome = { body: Uint8Array } & (
  { name: string; refusal?: never } | { name?: never; refusal: IncomingMessage }
);

/**
 * The name is in the body, as JSON, YAML, protobuf or CBOR, and a parser here could read it otherwise than the server
 * does. So the server is sent the same body as a dry run, and says what the name is.
 */
export async function dryRunNamespace(
  request: IncomingMessage,
  { address, agent, token }: Upstream,
  signal: AbortSignal,
): Promise<DryRunOutcome> {
  const body = await readBytes(request, MAX_BODY_BYTES);
  const asked = { ...request.headers, accept: 'application/json', 'content-length': String(body.length) };
  delete asked['accept-encoding'];
  const path = `${address.pathname}/api/v1/namespaces?dryRun=All`;
  const outgoing = send(address, { method: 'POST', path, headers: headersToServer(asked, token), agent, signal });
  // An error after the answer has begun shows on the answer.
  outgoing.on('error', () => undefined).end(body);
  const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
  if ((answer.statusCode ?? 0) >= 400) return { body, refusal: answer };
  const name = objectNameIn(await readBytes(answer, MAX_BODY_BYTES));
  if (!name)
    throw new AppError('Unavailable', "The control plane did not say what the namespace's name would be. Try again.");
  return { body, name };
}

/** Tells `log` of a request once, however that ends. Give the server's answer to the function that this returns. */
export function auditor(
  request: IncomingMessage,
  response: ServerResponse,
  audited: Audited,
  log: (audited: Audited) => void,
): (answer: IncomingMessage) => void {
  let isLogged = false;
  const finish = (): void => {
    if (!isLogged) log(audited);
    isLogged = true;
  };
  response.once('close', finish);

  const { verb, target } = audited;
  const unnamed = verb === 'create' && !target?.name ? target : undefined;
  if (unnamed) delete request.headers['accept-encoding'];
  return (answer) => {
    audited.status = answer.statusCode;
    if (!unnamed || answer.statusCode !== 201) return finish();
    const chunks: Buffer[] = [];
    let size = 0;
    answer.on('data', (chunk: Buffer) => (size += chunk.length) <= MAX_NAMED_BYTES && chunks.push(chunk));
    answer.once('end', () => {
      audited.target = { ...unnamed, name: objectNameIn(Buffer.concat(chunks)) };
      finish();
    });
  };
}
