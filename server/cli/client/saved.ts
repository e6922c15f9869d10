import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { NewAccess } from '@/lib/access/api';
import { writePrivateJson } from '../../process/files';

/* What the client keeps on the user's machine. Each file is JSON, for the owner's eyes only. */

const VERSION = 1;
const directory = (): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'planedeck');
const folderOf = (server: string): string =>
  join(directory(), createHash('sha256').update(server).digest('hex').slice(0, 16));

export const currentFile = (): string => join(directory(), 'current.json');
export const loginFile = (server: string): string => join(folderOf(server), 'login.json');
export const accessFile = (server: string, ...names: string[]): string =>
  join(folderOf(server), `${names.map(encodeURIComponent).join('+')}.json`);

/** Undefined if there is none. Signing in again replaces one that is damaged. */
export async function load<T>(file: string): Promise<T | undefined> {
  try {
    const saved = JSON.parse(await readFile(file, 'utf8')) as T & { version: number };
    return saved.version === VERSION ? saved : undefined;
  } catch {
    return undefined;
  }
}

export async function save(file: string, content: object): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writePrivateJson(file, { ...content, version: VERSION });
}

/** A personal token that kubectl's plugin uses. */
export interface Kept extends Pick<NewAccess, 'token' | 'expiresAt' | 'cluster'> {
  params: { namespace: string; name: string; id: string };
  checkedAt: number;
}

export async function keptTokens(server: string): Promise<Kept[]> {
  const names = await readdir(folderOf(server)).catch(() => []);
  const all = await Promise.all(names.map((name) => load<Kept>(join(folderOf(server), name))));
  return all.flatMap((kept) => (kept?.params && Date.parse(kept.expiresAt) > Date.now() ? kept : []));
}

/** The login and every token that was got with it. */
export function forget(server: string): Promise<void> {
  return rm(folderOf(server), { recursive: true, force: true });
}
