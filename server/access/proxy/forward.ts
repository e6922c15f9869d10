import type { IncomingMessage, ServerResponse } from 'node:http';
import { request as send } from 'node:https';
import { pipeline, Readable } from 'node:stream';
import { ProxyServer } from 'http-proxy-3';
import { headersToClient, headersToServer, streamProtocol } from '@/lib/access/headers';
import { isUpgrade } from '../../http/upgrade';
import type { Upstream } from '../../shared-server/upstreams';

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
