import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { AppError } from '@/lib/errors';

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
