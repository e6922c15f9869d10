import { realpath } from 'node:fs/promises';
import type { Level } from '@/lib/access/levels';
import { CP } from '@/lib/contract/call';
import { AppError } from '@/lib/errors';
import { NO_NAMESPACE } from '@/lib/paths';
import { findProgram, pathDirectories } from '../../process/programs';
import { note, print } from '../output';
import { connectToPlanedeck, namespaceOf, type ClientOptions, type Connection } from './connection';
import { EXEC_VERSION, fetchAccess, type Wanted } from './credential';
import { KubeconfigFiles } from './kubeconfig-files';
import { nameLogin, saveLogin } from './login';
import { currentServer, Saved, setCurrentServer } from './saved';

export async function kubeconfig(
  name: string,
  options: ClientOptions & { level?: Level; kubeconfig?: string },
): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const { server, token, call } = connection;
  const namespace =
    options.namespace ?? (await onlyHomeOf(connection, name)) ?? (await namespaceOf(connection, undefined));
  const { denied } = await call(`GET ${CP}/{name}`, { params: { namespace, name } });
  const wanted = { namespace, name, level: options.level ?? (denied.admin ? 'view' : 'admin') };

  const denial = denied[wanted.level];
  if (denial)
    throw new AppError(
      'Forbidden',
      `Ask an owner of ${namespace} for the role ${wanted.level === 'view' ? 'reader or ' : ''}editor. ${denial}`,
    );

  const files = new KubeconfigFiles(options.kubeconfig);
  await files.requireReadable();
  const saved = new Saved(server);
  const { user } = await call('GET /session', {});
  await (options.token ? saveForPlugin(saved, token, user) : nameLogin(saved, { token, user }));
  const { context, cluster } = (await fetchAccess(saved, { token }, wanted)).access;
  const file = await files.add({ name: context, cluster, user: { exec: await pluginFor(saved, user, wanted) } });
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

/** kubectl gives its plugin no token, so the plugin renews with a saved one. */
async function saveForPlugin(saved: Saved, token: string, user: string): Promise<void> {
  const { server } = saved;
  const isNew = (await saved.login(user))?.token !== token;
  const isUsual = await saveLogin(saved, { token, user });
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
