import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, readdir, realpath } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AppError, messageOf } from '@/lib/errors';
import { sha256 } from '../process/hash';
import { sleep } from '../process/timing';

const ATTEMPTS = 6;

/**
 * Makes the folder and keeps other sandboxes out of it; resolves to the way to let go. The lock is a listening
 * socket, which unlike a pid file cannot seem alive after its owner was killed.
 */
export async function lockDirectory(directory: string): Promise<() => void> {
  await mkdir(directory, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new AppError('Invalid', `Cannot make the data folder: ${messageOf(error)}. Pass another with --data-dir.`);
  });
  const id = sha256(await realpath(directory));
  // Not in the folder itself, since a socket's path is limited to about 100 bytes.
  const sockets = join(tmpdir(), `planedeck-${id.slice(0, 16)}.locks`);
  await mkdir(sockets, { recursive: true, mode: 0o700 });
  // Each listens before it looks for others, so of two that start together at least one sees the other. If both do,
  // both step back, and the pause decides.
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const own = randomBytes(4).toString('hex');
    const lock = createServer((socket) => socket.destroy());
    await once(lock.listen(join(sockets, own)), 'listening');
    const others = (await readdir(sockets)).filter((name) => name !== own).map((name) => join(sockets, name));
    if (!(await Promise.all(others.map(isListening))).includes(true)) return () => lock.close();
    lock.close();
    await sleep(Math.random() * 100);
  }
  throw new AppError('Conflict', `Another sandbox is running in ${directory}. Stop it, or pass another --data-dir.`);
}

async function isListening(path: string): Promise<boolean> {
  const probe = connect(path);
  const refusal = await once(probe, 'connect').then(
    () => undefined,
    (error: NodeJS.ErrnoException) => error.code,
  );
  probe.destroy();
  return refusal !== 'ECONNREFUSED' && refusal !== 'ENOENT';
}
