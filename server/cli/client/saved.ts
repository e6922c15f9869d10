import { createHash } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { NewAccess } from '@/lib/access/api';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';
import { writePrivateJson } from '../../process/files';
import { withLock } from './file-lock';

/*
 * What the client keeps on the user's machine: JSON files, for the owner's eyes only, in one folder for each server.
 * Every token that may still work stays in some file there until the server has ended it, so `logout` finds them all.
 */

const VERSION = 1;

export const LOGIN_FILE = 'login.json';
/** The file of a login that was given for one kubeconfig entry, beside another user's saved login. */
export const furtherLoginFile = (user: string): string => `login@${digest(user)}.json`;
export const isLoginFile = (file: string): boolean => /^login(@\w+)?\.json$/.test(file);
/** Begins the name of a token that kubectl is no longer given, though a process may still be using it. */
const REPLACED = 'replaced@';
/** Begins the name of a login or a token that the server has yet to be told to end. */
export const ENDING = 'ending@';

export interface Login {
  token: string;
  /** An earlier release did not save it. */
  user?: string;
  /** TENANT/NAME, if a CI job signed in as that. */
  pipeline?: string;
  /** What commands call its cluster. An earlier release did not save it. */
  name?: string;
  /** What the server called itself when `name` was settled. */
  claimed?: string;
}

/** A server's usual login. */
export type ServerLogin = Login & { server: string; name: string };

export type NamedLogin = Login & { user: string };

/** A personal token that kubectl's plugin uses. */
export interface Kept extends Login, Pick<NewAccess, 'expiresAt' | 'cluster'> {
  params: { namespace: string; name: string; id: string };
  checkedAt: number;
  /** The digest of the credential that it was got with. It is given only to whoever has that credential. */
  source?: string;
}

export type SavedFile = (Login | Kept) & { file: string; server?: string };

export const isKept = (content: Login): content is Kept => 'params' in content;

export const digest = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 16);

const usualConfigHome = (): string => resolve(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'));

/** The files for one server. Change them only inside `locked`. */
export class Saved {
  readonly folder: string;

  constructor(
    readonly server: string,
    readonly configHome = usualConfigHome(),
  ) {
    this.folder = join(configHome, 'planedeck', digest(server));
  }

  /** The command that signs in here, as the user has to type it. */
  get loginCommand(): string {
    const variable = `XDG_CONFIG_HOME='${this.configHome.replaceAll("'", "'\\''")}' `;
    return `${this.configHome === usualConfigHome() ? '' : variable}planedeck login ${this.server}`;
  }

  /** Keeps other copies out. The folder's own lock is only held briefly, and never across a request. */
  async locked<T>(work: () => Promise<T>, lock = 'folder'): Promise<T> {
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      return await withLock(join(this.folder, `${lock}.lock`), work);
    } catch (error) {
      const { syscall, message } = error as NodeJS.ErrnoException;
      if (!syscall) throw error;
      const remedy = 'Make that folder writable, or set XDG_CONFIG_HOME to one that is.';
      throw new AppError('Invalid', `Nothing can be saved in ${this.folder}: ${message}. ${remedy}`);
    }
  }

  read<T extends Login>(file: string): Promise<T | undefined> {
    return load<T>(join(this.folder, file));
  }

  write(file: string, content: Login | Kept): Promise<void> {
    return writePrivateJson(join(this.folder, file), { ...content, server: this.server, version: VERSION });
  }

  remove(file: string): Promise<void> {
    return rm(join(this.folder, file), { force: true });
  }

  all(): Promise<SavedFile[]> {
    return filesIn(this.folder);
  }

  /** The saved login, or with `user` that user's. */
  async login(user?: string): Promise<Login | undefined> {
    const usual = await this.read(LOGIN_FILE);
    return user === undefined || usual?.user === user ? usual : this.read(furtherLoginFile(user));
  }

  /** Adds the URL to a login that an earlier release saved without it. */
  async recordUrl(): Promise<void> {
    const seen = await this.read<SavedFile>(LOGIN_FILE);
    if (!seen || seen.server) return;
    await this.locked(async () => {
      const login = await this.login();
      if (login) await this.write(LOGIN_FILE, login);
    });
  }

  /** Saves a token in place of the last one, which is set aside. Those that have expired are dropped. */
  async keep(file: string, kept: Kept): Promise<void> {
    const earlier = await this.read<Kept>(file);
    if (earlier) await this.move(file, REPLACED, earlier);
    await this.write(file, kept);
    for (const each of await this.all()) if (hasExpired(each)) await this.remove(each.file);
  }

  /** From here on nothing uses it, and it is kept only to be ended on the server. */
  markEnding(saved: SavedFile): Promise<void> {
    return this.move(saved.file, ENDING, saved);
  }

  private move(file: string, prefix: string, { token }: Login): Promise<void> {
    return rename(join(this.folder, file), join(this.folder, `${prefix}${digest(token)}.json`));
  }
}

export const hasExpired = (content: Login): boolean => isKept(content) && Date.parse(content.expiresAt) <= Date.now();

const currentFile = (configHome = usualConfigHome()): string => join(configHome, 'planedeck', 'current.json');

/** The server of the last `login` or `use`. */
export async function currentServer(configHome?: string): Promise<string | undefined> {
  return (await load<{ server: string }>(currentFile(configHome)))?.server;
}

export async function setCurrentServer(server: string): Promise<void> {
  const earlier = await currentServer();
  if (earlier) await new Saved(earlier).recordUrl();
  await writePrivateJson(currentFile(), { server, version: VERSION });
}

/** The servers for which a login or a token is saved. */
export async function savedServers(): Promise<string[]> {
  const directory = join(usualConfigHome(), 'planedeck');
  const files = await Promise.all((await namesIn(directory)).map((name) => filesIn(join(directory, name))));
  return [...new Set(files.flat().flatMap((each) => (hasExpired(each) ? [] : (each.server ?? []))))];
}

/** One for each server whose URL is known, in the order of their names. */
export async function savedLogins(configHome = usualConfigHome()): Promise<ServerLogin[]> {
  const logins = (await usualLogins(configHome)).flatMap((login) => {
    const url = parseHttpUrl(login.server);
    return url ? { ...login, server: url.origin, name: login.name ?? url.host } : [];
  });
  return logins.sort((a, b) => a.name.localeCompare(b.name, 'en'));
}

/** Whether `savedLogins` leaves any out. */
export async function hasLoginsWithoutUrl(): Promise<boolean> {
  return (await usualLogins(usualConfigHome())).some(({ server }) => !server);
}

/** An earlier release saved no URL with a login, so only the current login's URL is known. */
async function usualLogins(configHome: string): Promise<(Login & { server?: string })[]> {
  const directory = join(configHome, 'planedeck');
  const current = await currentServer(configHome);
  const read = async (folder: string): Promise<(Login & { server?: string })[]> => {
    const login = await load<SavedFile>(join(directory, folder, LOGIN_FILE));
    if (typeof login?.token !== 'string') return [];
    return [current && digest(current) === folder ? { ...login, server: current } : login];
  };
  return (await Promise.all((await namesIn(directory)).map(read))).flat();
}

const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

async function filesIn(folder: string): Promise<SavedFile[]> {
  const read = async (file: string): Promise<SavedFile[]> => {
    const content = await load<SavedFile>(join(folder, file));
    return typeof content?.token === 'string' ? [{ ...content, file }] : [];
  };
  return (await Promise.all((await namesIn(folder)).map(read))).flat();
}

/** Undefined if there is none. Signing in again replaces one that is damaged. */
async function load<T>(path: string): Promise<T | undefined> {
  try {
    const saved = JSON.parse(await readFile(path, 'utf8')) as T & { version: number };
    return saved.version === VERSION ? saved : undefined;
  } catch {
    return undefined;
  }
}
