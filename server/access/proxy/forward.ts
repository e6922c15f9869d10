import type { IncomingMessage, ServerResponse } from 'node:http';
import { request as send } from 'node:https';
import { pipeline } from 'node:stream';
import { objectNameIn, type Audited } from '@/lib/access/audit';
import { headersToClient, headersToServer, streamProtocol } from '@/lib/access/headers';
import { AppError } from '@/lib/errors';
import { MEGABYTE, readBytes } from '../../http/body';
import type { Answer } from '../../http/sender';
import { isUpgrade } from '../../http/server';
import { passOn } from '../../http/whole';
import type { Upstream } from '../../shared-server/upstreams';

/** A little over what an API server takes. */
export const MAX_BODY_BYTES = 4 * MEGABYTE;
/** A little over what etcd stores of one object. */
const MAX_NAMED_BYTES = 2 * MEGABYTE;

/** The methods whose body is streamed. That of any other is small, and is read first. */
export const CARRY_OBJECTS = ['POST', 'PUT', 'PATCH'];

export interface Forwarding {
  upstream: Upstream;
  /** The path and query inside the control plane. */
  rest: string;
  /** In place of the request's own, which has been read. */
  body?: Uint8Array;
  /** Sees the answer before the client does. If it throws, the answer is dropped. */
  inspect(answer: Answer): void;
  fail(error: unknown): void;
}

/** Streams a request to a control plane, and its answer back. */
export function forward(request: IncomingMessage, response: ServerResponse, how: Forwarding): void {
  const { upstream, body } = how;
  const protocol = streamProtocol(request.headers);
  request.headers = headersToServer(request.headers, upstream.token);
  if (protocol && isUpgrade(response)) return tunnel(request, response, how, protocol);

  if (body) request.headers['content-length'] = String(body.length);
  const { method = 'GET', headers } = request;
  const path = pathIn(upstream.address, how.rest);
  const call = { method, path, headers, body: body ?? (CARRY_OBJECTS.includes(method) ? request : undefined) };
  upstream.sender.send(call, response).then(
    (answer) => relay(answer, response, how),
    (error: unknown) => request.socket.destroyed || how.fail(error),
  );
}

export const pathIn = ({ pathname }: URL, rest: string): string => pathname.replace(/\/$/, '') + rest;

export function relay(answer: Answer, response: ServerResponse, { inspect, fail }: Forwarding): void {
  try {
    inspect(answer);
    if (answer.destroyed) throw new Error('the server hung up');
    response.writeHead(answer.statusCode ?? 502, headersToClient(answer.headers));
  } catch (error) {
    answer.destroy();
    return fail(error);
  }
  // A watch sends nothing at first, and its client waits for the headers.
  if (!answer.complete && !answer.headers['content-length']) response.flushHeaders();
  passOn(answer, response);
}

/**
 * For exec, attach and port-forward. These switch to WebSocket or SPDY, so they are HTTP/1.1 on both sides. No byte of
 * the client's goes on until the server has switched, so a refused upgrade leaves no open line to it.
 */
function tunnel(request: IncomingMessage, response: ServerResponse, how: Forwarding, protocol: string): void {
  const { address, agent } = how.upstream;
  const switching = { connection: 'Upgrade', upgrade: protocol };
  const headers = { ...request.headers, ...switching, 'content-length': '0' };
  const outgoing = send(address, { method: request.method, path: pathIn(address, how.rest), headers, agent });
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
  { name: string; refusal?: never } | { name?: never; refusal: Answer }
);

/**
 * The name is in the body, as JSON, YAML, protobuf or CBOR, and a parser here could read it otherwise than the server
 * does. So the server is sent the same body as a dry run, and says what the name is.
 */
export async function dryRunNamespace(
  request: IncomingMessage,
  response: ServerResponse,
  { address, sender, token }: Upstream,
): Promise<DryRunOutcome> {
  const body = await readBytes(request, MAX_BODY_BYTES);
  const asked = { ...request.headers, accept: 'application/json', 'content-length': String(body.length) };
  delete asked['accept-encoding'];
  const path = pathIn(address, '/api/v1/namespaces?dryRun=All');
  const answer = await sender.send({ method: 'POST', path, headers: headersToServer(asked, token), body }, response);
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
): (answer: Answer) => void {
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
