import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import { waitUntil } from '../process/timing';

/** Longer than a create may take, and shorter than the 30 s that Kubernetes gives a pod. */
export const DRAIN_MS = 20_000;

/** Gives the way to close a server: it takes no new connection, and lets the requests under way finish. */
export function drainable(
  server: Pick<Server, 'close' | 'closeAllConnections'> & NodeJS.EventEmitter,
): () => Promise<void> {
  let underWay = 0;
  server.prependListener('request', (_: IncomingMessage, response: ServerResponse) => {
    underWay++;
    response.once('close', () => underWay--);
  });
  return async () => {
    server.close();
    await waitUntil('requests to finish', () => underWay === 0, { timeoutMs: DRAIN_MS }).finally(() =>
      server.closeAllConnections(),
    );
  };
}
