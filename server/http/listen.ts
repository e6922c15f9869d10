import { once } from 'node:events';
import type { IncomingMessage, Server as HttpServer, ServerResponse } from 'node:http';
import type { AddressInfo, Server } from 'node:net';
import { AppError } from '@/lib/errors';
import { waitUntil } from '../process/timing';
import { http2ConnectionsOf } from './http2-server';

/** Longer than a create may take, and shorter than the 30 s that Kubernetes gives a pod. */
export const DRAIN_MS = 20_000;
/** HTTP/2 clients write while they read, and a connection that is dropped meanwhile loses the end of its answers. */
const LAST_BYTES_MS = 1_000;

/** Resolves to the port, which for 0 is a free one. */
export async function listen(server: Server, host: string, port: number, flag = '--port'): Promise<number> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE') {
      throw new AppError(
        'Conflict',
        `Port ${port} on ${host} is in use. Stop what holds it, or pass another with ${flag} (0 picks a free one).`,
      );
    }
    throw new AppError('Invalid', `Cannot listen on ${host}, port ${port}: ${message}. Check --host and ${flag}.`);
  }
  return (server.address() as AddressInfo).port;
}

/** Gives the way to close a server: it takes no new connection, and lets the requests under way finish. */
export function drainable(server: Server & Pick<HttpServer, 'closeAllConnections'>): () => Promise<void> {
  let underWay = 0;
  server.prependListener('request', (_: IncomingMessage, response: ServerResponse) => {
    underWay++;
    response.once('close', () => underWay--);
  });
  return async () => {
    server.close();
    try {
      await waitUntil('requests to finish', () => underWay === 0, { timeoutMs: DRAIN_MS });
      const haveLeft = (): boolean => http2ConnectionsOf(server) === 0;
      await waitUntil('clients to hang up', haveLeft, { timeoutMs: LAST_BYTES_MS }).catch(() => undefined);
    } finally {
      server.closeAllConnections();
    }
  };
}
