import { createServer, type IncomingMessage, type RequestListener, type Server, type ServerOptions } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket, type SecureContext } from 'node:tls';
import { declineUpgrade, responseToUpgrade } from './upgrade';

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

/** One port for plain HTTP and TLS, told apart by the first byte, so that kubectl needs no port of its own. */
export function createSiteServer(site: () => Site, options: ServerOptions = {}): Server {
  const server = createServer(options, (request, response) => site().listener(request, response));
  const [own] = server.listeners('connection');
  const parse = (socket: Socket): void => void own?.call(server, socket);

  server.removeAllListeners('connection').on('connection', (socket: Socket) => {
    const hangUp = (): void => void socket.destroy();
    const deadline = setTimeout(hangUp, FIRST_BYTES_MS).unref();
    socket.on('error', hangUp).once('close', () => clearTimeout(deadline));
    socket.once('readable', () => {
      const first = socket.read() as Buffer | null;
      if (!first) return hangUp();
      clearTimeout(deadline);
      socket.unshift(first);
      if (first[0] !== TLS_HANDSHAKE) return parse(socket);
      Promise.resolve(site().secureContext?.())
        .then((secureContext) =>
          secureContext && !socket.destroyed
            ? parse(new TLSSocket(socket, { isServer: true, secureContext }))
            : hangUp(),
        )
        .catch(hangUp);
    });
  });

  return server.on('upgrade', (request: IncomingMessage, _, early: Buffer) => {
    const current = site();
    if (current.upgrades?.(request)) current.listener(request, responseToUpgrade(request, early));
    else if (!current.divert?.(request, early)) declineUpgrade(parse, request, early);
  });
}
