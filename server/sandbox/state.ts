import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { AppError } from '@/lib/errors';
import { writePrivateJson } from '../process/files';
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

/** The sandbox's self-service group. */
export const NEWCOMERS = 'newcomers';

export function groupsOf(scenario: string): Record<string, string> {
  return Object.fromEntries((SCENARIOS[scenario as ScenarioName].newcomers ?? []).map((user) => [user, NEWCOMERS]));
}
