import { mkdir, readFile, readlink, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import type { NewAccess } from '@/lib/access/api';
import type { Level } from '@/lib/access/levels';
import { mergeKubeconfig, namespaceOfContext, type KubeconfigEntry } from '@/lib/access/merge-kubeconfig';
import { CP } from '@/lib/contract/call';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { frozenMessage } from '@/lib/schemas/freeze';
import { writePrivate } from '../../process/files';
import { findProgram, pathDirectories } from '../../process/programs';
import { note, print } from '../output';
import { connectToPlanedeck, homeOf, type ClientOptions } from './connection';
import { freeContextName } from './context-name';
import { EXEC_VERSION, fetchAccess, type Wanted } from './credential';
import { withLock } from './file-lock';
import { nameLogin, saveLogin } from './login';
import { currentServer, Saved, savedLogins, setCurrentServer, type NamedLogin } from './saved';

export async function kubeconfig(
  name: string,
  options: ClientOptions & { level?: Level; kubeconfig?: string },
): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const { server, token, call } = connection;
  const namespace = options.namespace ?? (await homeOf(connection, name));
  const { denied, freeze } = await call(`GET ${CP}/{name}`, { params: { namespace, name } });
  const wanted = { namespace, name, level: options.level ?? (denied.admin ? 'view' : 'admin') };

  const denial = denied[wanted.level];
  if (denial) throw new AppError('Forbidden', denial);

  const files = new KubeconfigFiles(options.kubeconfig);
  await files.requireReadable();
  const saved = new Saved(server);
  const { user, named } = await call('GET /session', {});
  await (options.token
    ? saveForPlugin(saved, { token, user, claimed: named?.name })
    : nameLogin(saved, { token, user }));
  const cluster = knownFieldsOf((await fetchAccess(saved, { token }, wanted)).access.cluster);
  const others = (await savedLogins()).map((each) => each.server).filter((each) => each !== server);
  const entry = { cluster, user: { exec: await pluginFor(saved, user, wanted) } };
  let context = '';
  const file = await files.add((texts) => {
    context = freeContextName(texts, {
      controlPlane: wanted,
      server,
      clusterName: named?.name,
      proxy: cluster.server,
      others,
    });
    return { ...entry, name: context };
  });
  const words = `kubectl now uses ${namespace}/${name}, with ${wanted.level} access. It is the context "${context}" in ${file}.`;
  print(options.output, { context, file, level: wanted.level, server: cluster.server }, words);
  if (freeze) note(frozenMessage(name, freeze, 'everyone has view access for now'));
}

/** A server must not set any other, such as `proxy-url` or one that names a file on this machine. */
function knownFieldsOf(cluster: NewAccess['cluster']): NewAccess['cluster'] {
  const { server, 'certificate-authority-data': authority, 'tls-server-name': tlsName } = cluster;
  return {
    server,
    ...(authority && { 'certificate-authority-data': authority }),
    ...(tlsName && { 'tls-server-name': tlsName }),
  };
}

/** kubectl gives its plugin no token, so the plugin renews with a saved one. */
async function saveForPlugin(saved: Saved, login: NamedLogin): Promise<void> {
  const { token, user } = login;
  const { server } = saved;
  const isNew = (await saved.login(user))?.token !== token;
  const isUsual = await saveLogin(saved, login);
  // So that a plain `logout` finds it.
  const current = await currentServer();
  if (!current || (await new Saved(current).all()).length === 0) await setCurrentServer(server);
  if (!isNew) return;
  note(
    isUsual
      ? `Signed in to ${server} as ${user}, so that kubectl can renew its access.`
      : `The token of ${user} was saved for this context, so that kubectl can renew its access. Your saved login is unchanged.`,
  );
}

async function pluginFor(
  { server, configHome }: Saved,
  user: string,
  { namespace, name, level }: Wanted,
): Promise<object> {
  const self = await realpath(process.argv[1] ?? '');
  const onPath = findProgram('planedeck', pathDirectories(process.env));
  // By name where that is this program, so that the entry outlasts an upgrade of Node.
  const [command, ...first] = onPath && (await realpath(onPath)) === self ? ['planedeck'] : [process.execPath, self];
  const args = [...first, 'credential', name, `--namespace=${namespace}`, `--server=${server}`, `--level=${level}`];
  // So that the entry acts as this user, or not at all, whatever environment kubectl runs in.
  args.push(`--user=${user}`, `--config-home=${configHome}`);
  return { apiVersion: EXEC_VERSION, command, args, interactiveMode: 'IfAvailable' };
}

/** Long enough to outlast a lock that a copy on another machine has abandoned. */
const KUBECTL_LOCK = { isShared: true, patienceMs: 20_000 };
const MOST_LINKS = 40;

/** The files that kubectl reads. An entry goes into the first, which wins over the others. */
export class KubeconfigFiles {
  private readonly first: string;
  private readonly others: string[];

  constructor(given: string | undefined) {
    const listed = given ? [given] : (process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? []);
    [this.first = join(homedir(), '.kube', 'config'), ...this.others] = listed.map((file) => resolve(file));
  }

  async requireReadable(): Promise<void> {
    await textOf(this.first);
  }

  /** Resolves to the file that was written. A function is given every file's text while the lock is held. */
  async add(given: KubeconfigEntry | ((texts: string[]) => KubeconfigEntry)): Promise<string> {
    try {
      const names = await namesOf(this.first);
      const file = names.at(-1) ?? this.first;
      const write = async (): Promise<void> => {
        const texts = await Promise.all([file, ...this.others].map((each) => textOf(each).catch(() => '')));
        const entry = typeof given === 'function' ? given(texts) : given;
        // The context may be in a later file, which the new entry is about to hide.
        const namespace = texts.map((text) => namespaceOfContext(text, entry.name)).find((each) => each !== undefined);
        await writePrivate(file, mergeKubeconfig(await textOf(file), { ...entry, namespace }));
      };
      // kubectl locks the name that it was given, which may be a link or the file itself.
      await names.reduceRight((inner, name) => () => withLock(`${name}.lock`, inner, KUBECTL_LOCK), write)();
      return file;
    } catch (error) {
      const unchanged = `${this.first} was not changed. ${messageOf(error)}`;
      if (isAppError(error, 'Unavailable')) throw new AppError(error.code, unchanged);
      throw new AppError('Invalid', `${unchanged.replace(/\.?$/, '.')} Fix that, or pass another --kubeconfig.`);
    }
  }
}

/** A path, then each that its links lead to. The last is the file to write, so that a link stays one even if it dangles. */
async function namesOf(path: string): Promise<string[]> {
  const names: string[] = [];
  for (let next: string | undefined = path; next !== undefined;) {
    await mkdir(dirname(next), { recursive: true, mode: 0o700 });
    const name: string = join(await realpath(dirname(next)), basename(next));
    if (names.push(name) > MOST_LINKS) throw new Error('Its symbolic links form a loop.');
    next = await readlink(name).then(
      (target) => resolve(dirname(name), target),
      () => undefined,
    );
  }
  return names;
}

async function textOf(file: string): Promise<string> {
  try {
    // Writing replaces the file, which must not happen to /dev/null.
    if (!(await stat(file)).isFile()) throw new Error('it is not a regular file');
    return decodeText(await readFile(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return '';
    const cause = messageOf(error).replace(/\.$/, '');
    throw new AppError('Invalid', `${file} cannot be read: ${cause}. Pass another --kubeconfig.`);
  }
}
