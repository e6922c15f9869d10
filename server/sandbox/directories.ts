import { homedir } from 'node:os';
import { join } from 'node:path';

export function cacheDirectory(env: NodeJS.ProcessEnv = process.env): string {
  return env.PLANEDECK_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'planedeck');
}

export function defaultDataDirectory(scenario: string): string {
  return join(process.env.XDG_DATA_HOME || join(homedir(), '.local', 'share'), 'planedeck', scenario);
}
