import type { Command } from 'commander';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';
import { labelFault } from '@/lib/kube/dns';
import { listSome, shellWord } from '@/lib/text';
import { nameCluster, note } from '../output';
import { hasLoginsWithoutUrl, savedLogins, type Login, type ServerLogin } from './saved';

/* Which Planedeck a command means. Names are looked up among the saved logins, and no server is ever asked. */

export const LISTS_LOGINS = '"planedeck servers" lists your logins.';

/** The origin that a URL or a saved login's name stands for. */
export async function serverNamed(given: string): Promise<string> {
  const url = parseHttpUrl(given);
  if (url) return url.origin;
  const logins = await savedLogins();
  const [only, ...others] = logins.filter(({ name }) => name === given);
  if (only && others.length === 0) return only.server;
  if (only) {
    const servers = listSome([only, ...others].map(({ server }) => server));
    throw new AppError('Invalid', `Several logins are named "${given}". Give the URL instead: ${servers}.`);
  }
  const known = logins.length > 0 ? `, or one of ${listSome(logins.map(({ name }) => name))}` : '';
  throw new AppError(
    'Invalid',
    `No saved login is named "${given}". Give an http(s) URL such as https://planedeck.example.com${known}.`,
  );
}

/** What to call a server. One without a login is called by its URL, which no login's name can be mistaken for. */
export function nameAmong(logins: ServerLogin[], server: string): string {
  return logins.find((each) => each.server === server)?.name ?? server;
}

/** For a command that lists every login, and would otherwise pass over these in silence. */
export async function noteLoginsWithoutUrl(): Promise<void> {
  if (await hasLoginsWithoutUrl())
    note('An earlier release saved a login without its URL, so it is left out. "planedeck use URL" adds it.');
}

let flagForAdvice = '';

/** Where there are several logins, says which cluster the command acts on, now and in every question that it asks. */
export async function announce(server: string): Promise<void> {
  const logins = await savedLogins();
  if (logins.length < 2 || flagForAdvice) return;
  const name = nameAmong(logins, server);
  note(`Cluster: ${name === server ? server : `${name} (${server})`}`);
  nameCluster(name);
  flagForAdvice = ` --server ${shellWord(name)}`;
}

/** Ends a command that is offered for pasting, which would otherwise go to whichever login is the current one. */
export const onThisServer = (): string => flagForAdvice;

export interface Naming extends Pick<Login, 'name' | 'claimed'> {
  /** What the user has to be told of it. */
  remark?: string;
}

/**
 * The name for a new login. `claimed` is what the server calls itself, and `chosen` is the user's own choice.
 * A server never gets a name that another login has, and its name never changes without a remark.
 */
export function nameForLogin(
  logins: ServerLogin[],
  server: string,
  { claimed: said, chosen }: { claimed?: unknown; chosen?: string },
): Naming {
  const claimed = typeof said === 'string' && !labelFault(said) ? said : undefined;
  const earlier = logins.find((each) => each.server === server);
  if (chosen) return { name: chosen, claimed };
  if (earlier && earlier.claimed === claimed) return { name: earlier.name, claimed };

  const { host } = new URL(server);
  const name = [claimed, host].find((each) => each && !holderOf(logins, server, each)) ?? server;
  const holder = claimed && holderOf(logins, server, claimed);
  const remarks = [
    holder && `${server} calls itself ${claimed}, which is the name of your login to ${holder}.`,
    earlier && earlier.name !== name && `Your login to ${server} was named ${earlier.name} until now.`,
  ].filter(Boolean);
  if (remarks.length === 0) return { name, claimed };
  const way = `To choose another name, run "planedeck login ${server} --save-as NAME".`;
  return { name, claimed, remark: `${remarks.join(' ')} This login is named ${name}. ${way}` };
}

/** The other server whose login has this name, if there is one. */
export function holderOf(logins: ServerLogin[], server: string, name: string): string | undefined {
  return logins.find((each) => each.name === name && each.server !== server)?.server;
}

/** Whether PLANEDECK_TOKEN is meant for this server. Beside PLANEDECK_SERVER, it is meant for that one alone. */
export async function takesTokenVariable(server: string): Promise<boolean> {
  const meant = process.env.PLANEDECK_SERVER?.trim();
  return !meant || (await serverNamed(meant).catch(() => undefined)) === server;
}

/** Before the command runs, turns its `--server` into an origin, and takes away a token that is another server's. */
export function withServerResolved(command: Command, { isSilent = false } = {}): Command {
  return command.hook('preAction', async () => {
    const given = (command.name() === 'login' ? command.processedArgs[0] : command.getOptionValue('server')) as
      string | undefined;
    if (given === undefined) return;
    const server = await serverNamed(given);
    command.setOptionValueWithSource('server', server, command.getOptionValueSource('server'));
    if (command.getOptionValueSource('token') !== 'env' || (await takesTokenVariable(server))) return;
    command.setOptionValue('token', undefined);
    if (!isSilent) note(`PLANEDECK_TOKEN goes only to PLANEDECK_SERVER, so it is not sent to ${server}.`);
  });
}
