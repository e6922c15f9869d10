import type { Command } from 'commander';
import { AppError } from '@/lib/errors';
import { newCommand, parseNonEmpty } from '../options';
import { note, print, table } from '../output';
import { notSignedIn, type ClientOptions } from './connection';
import { noteOverrides } from './login';
import { currentServer, Saved, savedLogins, setCurrentServer } from './saved';
import { LISTS_LOGINS, noteLoginsWithoutUrl, serverNamed } from './servers';

export function serverCommands(): Command[] {
  return [
    newCommand('servers', 'list your saved logins, one for each cluster', []).action(listServers),
    newCommand('use', 'make a saved login the one that commands use', [])
      .argument('<cluster>', 'its name, as "planedeck servers" shows it, or its URL', parseNonEmpty)
      .action(use),
  ];
}

async function listServers({ output }: ClientOptions): Promise<void> {
  const [logins, current] = await Promise.all([savedLogins(), currentServer()]);
  const items = logins.map(({ name, server, user }) => ({ name, server, user, current: server === current }));
  await noteLoginsWithoutUrl();
  if (items.length === 0 && !output) return note('No login is saved. Run "planedeck login URL".');
  const rows = items.map((each) => [each.current ? '*' : '', each.name, each.server, each.user ?? '']);
  print(output, { items }, table([['CURRENT', 'NAME', 'SERVER', 'USER'], ...rows]));
}

async function use(cluster: string, { output }: ClientOptions): Promise<void> {
  const server = await serverNamed(cluster);
  await new Saved(server).recordUrl();
  const login = (await savedLogins()).find((each) => each.server === server);
  if (!login) throw new AppError('Unauthenticated', `${notSignedIn(new Saved(server)).message} ${LISTS_LOGINS}`);
  const { name, user, token } = login;
  await setCurrentServer(server);
  print(output, { name, server, user }, `Commands now act on ${name} (${server}). kubectl's context is unchanged.`);
  await noteOverrides(server, token);
}
