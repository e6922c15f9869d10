import { maxHeaderSize, METHODS, type IncomingHttpHeaders, type RequestListener, type Server } from 'node:http';
import { createServer as createHttp2Server, type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import { createServer, type ServerOptions, type Server as SecureServer } from 'node:https';
import type { TLSSocket } from 'node:tls';
import { sendStatus } from './errors';
import { exchangeOf } from './http2-exchange';
import { CUT_OFF } from './whole';

export const PROTOCOLS = ['h2', 'http/1.1'];

/** As in kube-apiserver. A client that needs more opens another connection. */
export const MAX_STREAMS = 100;
/** Enough for every stream to hold a write that its client does not read, or Node would refuse new streams. */
export const SESSION_MEGABYTES = 32;
/** What may be on its way over one connection. Node hands this back on arrival, so a stalled stream uses none of it. */
export const CONNECTION_WINDOW = 4 * 2 ** 20;
export const TCP_KEEP_ALIVE_MS = 30_000;

const connections = new WeakMap<object, Map<TLSSocket, ServerHttp2Session>>();

export const http2ConnectionsOf = (server: object): number => connections.get(server)?.size ?? 0;

/**
 * Gives the way to hand `server` a connection that has agreed on HTTP/2. Its streams become `request` events, and the
 * server's timeouts, `close` and `closeAllConnections` cover it. After a flood of resets, nghttp2 takes no more streams.
 */
export function acceptHttp2(server: Server | SecureServer, headerBytes = maxHeaderSize): (socket: TLSSocket) => void {
  const sessions = new Map<TLSSocket, ServerHttp2Session>();
  connections.set(server, sessions);
  const inner = createHttp2Server({
    maxSessionMemory: SESSION_MEGABYTES,
    settings: { maxConcurrentStreams: MAX_STREAMS, maxHeaderListSize: headerBytes },
  });

  const [close, closeAll] = [server.close.bind(server), server.closeAllConnections.bind(server)];
  Object.assign(server, {
    close(done?: (error?: Error) => void) {
      for (const session of sessions.values()) session.close();
      return close(done);
    },
    closeAllConnections() {
      for (const socket of sessions.keys()) socket.destroy();
      closeAll();
    },
  });

  function serve(stream: ServerHttp2Stream, fields: IncomingHttpHeaders, peer: string | undefined): void {
    const [request, response] = exchangeOf(stream, fields, peer);
    if (request.socket.destroyed) return void response.destroy();
    if (!stream.endAfterHeaders) {
      const deadline = setTimeout(() => stream.state.remoteClose || stream.destroy(CUT_OFF), server.requestTimeout);
      stream.once('close', () => clearTimeout(deadline));
    }
    const fault = faultIn(fields, headerBytes);
    if (fault) return sendStatus(response, ...fault);
    if (fields.expect === '100-continue') stream.additionalHeaders({ ':status': 100 });
    server.emit('request', request, response);
  }

  function tend(socket: TLSSocket, session: ServerHttp2Session): void {
    const { remoteAddress } = socket;
    let open = 0;
    // The first GOAWAY is polite. A client that stays on after it is hung up on.
    const expire = (): void => {
      if (open > 0) return;
      if (session.closed || session.destroyed) return void socket.destroy();
      session.close();
      idle.refresh();
    };
    const idle = setTimeout(expire, server.keepAliveTimeout).unref();
    const firstRequest = setTimeout(() => socket.destroy(), server.headersTimeout).unref();
    const leave = (): void => void (--open === 0 && !socket.destroyed && idle.refresh());

    sessions.set(socket, session);
    socket.once('close', () => {
      sessions.delete(socket);
      for (const timer of [idle, firstRequest]) clearTimeout(timer);
    });
    session.setLocalWindowSize(CONNECTION_WINDOW);
    session.once('stream', () => clearTimeout(firstRequest));
    session.on('stream', (stream, fields) => {
      open++;
      serve(stream.on('close', leave), fields, remoteAddress);
    });
    if (!server.listening) session.close();
  }

  return (socket) => {
    // Node's HTTP server keeps a connection whose client has hung up, and its streams would then stay open.
    socket.allowHalfOpen = false;
    socket.setNoDelay().setKeepAlive(true, TCP_KEEP_ALIVE_MS);
    inner.once('session', (session) => tend(socket, session)).emit('connection', socket);
  };
}

/** HTTP/2 can carry what Node's parser of HTTP/1.1 refuses, such as the method "post", which a later hop reads as POST. */
function faultIn(fields: IncomingHttpHeaders, headerBytes: number): [status: number, message: string] | undefined {
  const [method, path] = [String(fields[':method']), String(fields[':path'])];
  if (!METHODS.includes(method) || method === 'CONNECT') return [400, 'The method is not one that is served.'];
  if (!/^\/[!-~]*$/.test(path)) return [400, 'The path must begin with a slash and be percent-encoded.'];
  // The limit in the settings holds only once the client has acknowledged it.
  let size = 0;
  for (const name in fields) size += name.length + String(fields[name]).length;
  return size > headerBytes ? [431, `The headers are over the limit of ${headerBytes} bytes.`] : undefined;
}

/** An HTTPS server that offers both protocols, as an API server does. */
export function createDualServer(options: ServerOptions, listener: RequestListener): SecureServer {
  const server = createServer({ ...options, ALPNProtocols: PROTOCOLS }, listener);
  const [parse] = server.listeners('secureConnection');
  const accept = acceptHttp2(server, options.maxHeaderSize);
  return server
    .removeAllListeners('secureConnection')
    .on('secureConnection', (socket) => (socket.alpnProtocol === 'h2' ? accept(socket) : parse?.call(server, socket)));
}
