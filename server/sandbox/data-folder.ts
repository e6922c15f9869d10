import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, realpath } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { AppError, messageOf } from '@/lib/errors';
import { writePrivateJson } from '../process/files';
import { sha256 } from '../process/hash';
import { sleep } from '../process/timing';
import { freePort } from './ports';
import { SCENARIOS, type ScenarioName } from './scenarios';
import { ADMIN_USER, SERVICE_USER } from './seed';

const savedState = z.object({
  version: z.literal(1),
  scenario: z.string(),
  seeded: z.boolean(),
  ports: z.object({ apiServer: z.number(), router: z.number() }),
  tokens: z.record(z.string(), z.string()),
});

/** What a sandbox keeps between runs, beside etcd's data and its certificates. */
type SavedState = z.infer<typeof savedState>;

const STATE_FILE = 'state.json';
/** The sandbox's self-service group. */
export const NEWCOMERS = 'newcomers';
const LOCK_ATTEMPTS = 6;

/** Descriptions by user name. */
export function usersOf(scenario: string): Record<string, string> {
  if (!Object.hasOwn(SCENARIOS, scenario))
    throw new AppError('Invalid', `This Planedeck has no scenario "${scenario}". Upgrade, or pass another --data-dir.`);
  return { [ADMIN_USER]: 'Sees and runs the whole platform', ...SCENARIOS[scenario as ScenarioName].users };
}

/** What the folder holds, completed with whatever a new or an older one lacks, and saved. */
export async function prepareState(
  directory: string,
  wanted: ScenarioName | undefined,
  say: (line: string) => void,
): Promise<SavedState> {
  const saved = await loadState(directory);
  const scenario = saved?.scenario ?? wanted ?? 'demo';
  if (wanted && wanted !== scenario) {
    throw new AppError(
      'Conflict',
      `${directory} holds the "${scenario}" scenario. Pass another --data-dir, or delete that folder to start afresh.`,
    );
  }
  const ports = { apiServer: await freePort(saved?.ports.apiServer), router: await freePort(saved?.ports.router) };
  if (saved && ports.router !== saved.ports.router) {
    say(
      `Port ${saved.ports.router} is in use, so control planes have moved to ${ports.router}. Download their kubeconfigs again.`,
    );
  }
  const fresh = [SERVICE_USER, ...Object.keys(usersOf(scenario))].map(
    (user) => [user, randomBytes(24).toString('hex')] as const,
  );
  const state: SavedState = {
    version: 1,
    scenario,
    seeded: saved?.seeded ?? false,
    ports,
    tokens: { ...Object.fromEntries(fresh), ...saved?.tokens },
  };
  await saveState(directory, state);
  return state;
}

async function loadState(directory: string): Promise<SavedState | undefined> {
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

export function groupsOf(scenario: string): Record<string, string> {
  return Object.fromEntries((SCENARIOS[scenario as ScenarioName].newcomers ?? []).map((user) => [user, NEWCOMERS]));
}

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
  for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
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
