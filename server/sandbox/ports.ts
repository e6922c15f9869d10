import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/** Below the range that the system lends to outgoing connections, one of which could take the port before it is used. */
const RANGE = [20_000, 32_000] as const;
const handedOut = new Set<number>();

function isFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = createServer().once('error', () => resolve(false));
    probe.listen(port, LOOPBACK, () => probe.close(() => resolve(true)));
  });
}

export async function freePort(preferred?: number): Promise<number> {
  let port = preferred ?? randomInt(...RANGE);
  while ((port !== preferred && handedOut.has(port)) || !(await isFree(port))) port = randomInt(...RANGE);
  // Remembered only for as long as its user may take to bind it.
  handedOut.add(port);
  setTimeout(() => handedOut.delete(port), 120_000).unref();
  return port;
}
