import { ServerResponse, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';

const upgrades = new WeakSet<ServerResponse>();

/** The request's connection has left Node's parser, and can switch protocols. */
export const isUpgrade = (response: ServerResponse): boolean => upgrades.has(response);

/** A response for a request that came as an `upgrade` event, so that it can be refused and logged like any other. */
export function responseToUpgrade(request: IncomingMessage, early: Buffer): ServerResponse {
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
export function declineUpgrade(parse: (socket: Socket) => void, request: IncomingMessage, early: Buffer): void {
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
