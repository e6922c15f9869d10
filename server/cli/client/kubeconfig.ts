import { mkdir, readFile, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import type { Level } from '@/lib/access/levels';
import { mergeKubeconfig } from '@/lib/access/merge-kubeconfig';
import { CP } from '@/lib/contract/call';
import { AppError, messageOf } from '@/lib/errors';
import { decodeText } from '@/lib/files/text';
import { NO_NAMESPACE } from '@/lib/paths';
import { writePrivate } from '../../process/files';
import { findProgram, pathDirectories } from '../../process/programs';
import { note, print } from '../output';
import { connectToPlanedeck, namespaceOf, type ClientOptions, type Connection } from './connection';
import { EXEC_VERSION, fetchAccess, type Wanted } from './credential';
import { logIn } from './login';
import { load, loginFile } from './saved';

export async function kubeconfig(
  name: string,
  options: ClientOptions & { level?: Level; kubeconfig?: string },
): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const { server, call } = connection;
  const namespace =
    options.namespace ?? (await onlyHomeOf(connection, name)) ?? (await namespaceOf(connection, undefined));
  const { denied } = await call(`GET ${CP}/{name}`, { params: { namespace, name } });
  const wanted = { server, namespace, name, level: options.level ?? (denied.admin ? 'view' : 'admin') };

  const denial = denied[wanted.level];
  if (denial)
    throw new AppError(
      'Forbidden',
      `Ask an owner of ${namespace} for the role ${wanted.level === 'view' ? 'reader or ' : ''}editor. ${denial}`,
    );

  const file = await fileToWrite(options.kubeconfig);
  const before = await readFile(file)
    .then(decodeText)
    .catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return '';
      throw new AppError(
        'Invalid',
        `${file} cannot be read: ${error.message.replace(/\.$/, '')}. Pass another --kubeconfig.`,
      );
    });
  // The plugin is given no token, so it renews with the saved login.
  if (options.token && options.token !== (await load<{ token: string }>(loginFile(server)))?.token)
    note(`Signed in to ${server} as ${await logIn(server, options.token)}, so that kubectl can renew its access.`);
  const { context, cluster } = await fetchAccess(wanted);

  try {
    const merged = mergeKubeconfig(before, { name: context, cluster, user: { exec: await pluginFor(wanted) } });
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writePrivate(file, merged);
  } catch (error) {
    throw new AppError(
      'Invalid',
      `${file} was not changed. ${messageOf(error)} Mend it, or pass another --kubeconfig.`,
    );
  }
  const words = `kubectl now uses ${namespace}/${name}, with ${wanted.level} access. It is the context "${context}" in ${file}.`;
  print(options.output, { context, file, level: wanted.level, server: cluster.server }, words);
}

async function onlyHomeOf({ call }: Connection, name: string): Promise<string | undefined> {
  const { items, nextCursor } = await call('GET /control-planes', { query: { q: name } });
  const [found, ...others] = items.filter((row) => row.name === name);
  if (!found && !nextCursor)
    throw new AppError('NotFound', `You can see no control plane named "${name}". "planedeck list" shows them all.`);
  return others.length === 0 && !nextCursor ? found?.namespace || NO_NAMESPACE : undefined;
}

/** As kubectl chooses. A link is followed, so that it stays one. */
async function fileToWrite(given: string | undefined): Promise<string> {
  const file = resolve(
    given ?? process.env.KUBECONFIG?.split(delimiter).find(Boolean) ?? join(homedir(), '.kube', 'config'),
  );
  return realpath(file).catch(() => file);
}

async function pluginFor({ server, namespace, name, level }: Wanted): Promise<object> {
  const self = await realpath(process.argv[1] ?? '');
  const onPath = findProgram('planedeck', pathDirectories(process.env));
  // By name where that is this program, so that the entry outlasts an upgrade of Node.
  const [command, ...first] = onPath && (await realpath(onPath)) === self ? ['planedeck'] : [process.execPath, self];
  const args = [...first, 'credential', name, `--namespace=${namespace}`, `--server=${server}`, `--level=${level}`];
  return { apiVersion: EXEC_VERSION, command, args, interactiveMode: 'IfAvailable' };
}
