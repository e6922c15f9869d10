import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { AppError, messageOf } from '@/lib/errors';

const savedState = z.object({
  version: z.literal(1),
  scenario: z.string(),
  seeded: z.boolean(),
  ports: z.object({ apiServer: z.number(), router: z.number() }),
  tokens: z.record(z.string(), z.string()),
});

/** What a sandbox keeps between runs, beside etcd's data and its certificates. */
export type SavedState = z.infer<typeof savedState>;

const STATE_FILE = 'state.json';

export async function loadState(directory: string): Promise<SavedState | undefined> {
  const file = join(directory, STATE_FILE);
  if (!existsSync(file)) return undefined;
  try {
    return savedState.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch {
    throw new AppError(
      'Invalid',
      `${file} is damaged, or from a newer Planedeck. Nothing was changed. Upgrade, or pass another --data-dir.`,
    );
  }
}

export function saveState(directory: string, state: SavedState): Promise<void> {
  return writePrivateJson(join(directory, STATE_FILE), state);
}

/** Whole or not at all, and for the owner's eyes only. */
export async function writePrivateJson(file: string, value: unknown): Promise<void> {
  await writeFile(`${file}.partial`, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flush: true });
  await rename(`${file}.partial`, file);
}

/**
 * Makes the folder and keeps other sandboxes out of it; resolves to the way to let go. The lock is a listening
 * socket, which unlike a pid file cannot seem alive after its owner was killed.
 */
export async function lockDirectory(directory: string): Promise<() => void> {
  await mkdir(directory, { recursive: true, mode: 0o700 }).catch((error: unknown) => {
    throw new AppError('Invalid', `Cannot make the data folder: ${messageOf(error)}. Pass another with --data-dir.`);
  });
  // Not in the folder itself, since a socket's path is limited to about 100 bytes.
  const path = join(
    tmpdir(),
    `planedeck-${createHash('sha256')
      .update(await realpath(directory))
      .digest('hex')
      .slice(0, 16)}.lock`,
  );
  const probe = connect(path);
  const held = await once(probe, 'connect').then(
    () => true,
    () => false,
  );
  probe.destroy();
  if (held)
    throw new AppError('Conflict', `Another sandbox is running in ${directory}. Stop it, or pass another --data-dir.`);

  await rm(path, { force: true });
  const lock = createServer((socket) => socket.destroy());
  await once(lock.listen(path), 'listening');
  return () => lock.close();
}
