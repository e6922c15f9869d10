import {
  createServer,
  ServerResponse,
  type IncomingMessage,
  type RequestListener,
  type Server,
  type ServerOptions,
} from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket, type SecureContext } from 'node:tls';
import { acceptHttp2, PROTOCOLS } from './http2-server';

const TLS_HANDSHAKE = 0x16;
const FIRST_BYTES_MS = 30_000;

export interface Site {
  listener: RequestListener;
  /** Without one, a client that speaks TLS is hung up on. */
  secureContext?(): Promise<SecureContext | undefined>;
  /** Whether `listener` can switch protocols for this request. */
  upgrades?(request: IncomingMessage): boolean;
  /** Takes an upgrade for itself, and says whether it did. */
  divert?(request: IncomingMessage, early: Buffer): boolean;
}

/** One port for plain HTTP and TLS, told apart by the first byte, so that kubectl needs no port of its own. TLS offers HTTP/2. */
export function createSiteServer(site: () => Site, options: ServerOptions = {}): Server {
  const server = createServer(options, (request, response) => site().listener(request, response));
  const [own] = server.listeners('connection');
  const parse = (socket: Socket): void => void own?.call(server, socket);
  const accept = acceptHttp2(server, options.maxHeaderSize);

  server.removeAllListeners('connection').on('connection', (socket: Socket) => {
    const hangUp = (): void => void socket.destroy();
    const deadline = setTimeout(hangUp, FIRST_BYTES_MS).unref();
    socket.on('error', hangUp).once('close', () => clearTimeout(deadline));
    socket.once('readable', () => {
      const first = socket.read() as Buffer | null;
      if (!first) return hangUp();
      socket.unshift(first);
      if (first[0] !== TLS_HANDSHAKE) {
        clearTimeout(deadline);
        return parse(socket);
      }
      Promise.resolve(site().secureContext?.())
        .then((secureContext) => {
          if (!secureContext || socket.destroyed) return hangUp();
          const secure = new TLSSocket(socket, { isServer: true, secureContext, ALPNProtocols: PROTOCOLS });
          secure.on('error', hangUp).once('secure', () => {
            clearTimeout(deadline);
            // Only Node's own TLS server clears this flag, and HTTP/2 waits for as long as it is set.
            if (secure.alpnProtocol === 'h2') accept(Object.assign(secure, { secureConnecting: false }));
            else parse(secure);
          });
        })
        .catch(hangUp);
    });
  });

  return server.on('upgrade', (request: IncomingMessage, _, early: Buffer) => {
    const current = site();
    if (current.upgrades?.(request)) current.listener(request, responseToUpgrade(request, early));
    else if (!current.divert?.(request, early)) declineUpgrade(parse, request, early);
  });
}

const upgrades = new WeakSet<ServerResponse>();

/** The request's connection has left Node's parser, and can switch protocols. */
export const isUpgrade = (response: ServerResponse): boolean => upgrades.has(response);

/** A response for a request that came as an `upgrade` event, so that it can be refused and logged like any other. */
function responseToUpgrade(request: IncomingMessage, early: Buffer): ServerResponse {
  const { socket } = request;
  socket.on('error', () => socket.destroy()).unshift(early);
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on('drain', () => response.emit('drain'));
  response.once('finish', () => socket.destroySoon());
  upgrades.add(response);
  return response;
}

/** Serves a request as if it had not offered to upgrade, as Java's client and `curl --http2` do with every request. */
function declineUpgrade(parse: (socket: Socket) => void, request: IncomingMessage, early: Buffer): void {
  const { method, url, httpVersion, rawHeaders, socket } = request;
  const fields = rawHeaders.flatMap((name, index) =>
    index % 2 === 0 && name.toLowerCase() !== 'upgrade' ? `${name}: ${rawHeaders[index + 1]}` : [],
  );
  socket.unshift(
    Buffer.concat([
      Buffer.from([`${method} ${url} HTTP/${httpVersion}`, ...fields, '', ''].join('\r\n'), 'latin1'),
      early,
    ]),
  );
  parse(socket);
}
