import type { Command } from 'commander';
import { LIFETIMES, type Level } from '@/lib/access/levels';
import { CP } from '@/lib/contract/call';
import { formatDuration } from '@/lib/duration';
import { AppError } from '@/lib/errors';
import { keyOf } from '@/lib/kube/object';
import { describeUser } from '@/lib/rbac/pipelines';
import { flag, parseNonEmpty } from '../options';
import { confirm, note, print, table } from '../output';
import { locate, type ClientOptions } from './connection';
import { asClient, levelFlag, NAME_ARGUMENT, onOne, parseSeconds, yesFlag } from './flags';
import { onThisServer } from './servers';

export function tokenCommands(): Command[] {
  const usualLife = formatDuration(LIFETIMES.named.usual);
  return [
    asClient('tokens', "list a control plane's tokens: all of them for an owner, and otherwise your own")
      .argument(...NAME_ARGUMENT)
      .action(onOne(listTokens)),
    asClient('create-token', 'make a named token for a program, and print its kubeconfig, which is shown only once')
      .argument(...NAME_ARGUMENT)
      .argument('<token-name>', `the token's name, which appears in Activity`, parseNonEmpty)
      .addOption(levelFlag('the level of access').default('view'))
      .addOption(flag('--expires-in <duration>', `how long it lasts (default: ${usualLife})`).argParser(parseSeconds))
      .action(onOne(createToken)),
    asClient('revoke-token', 'revoke a token')
      .argument(...NAME_ARGUMENT)
      .argument('<token>', 'its name or its id, as "planedeck tokens NAME" shows them', parseNonEmpty)
      .addOption(yesFlag())
      .action(onOne(revokeToken)),
  ];
}

async function listTokens(name: string, options: ClientOptions): Promise<void> {
  const [{ call }, params] = await locate(name, options);
  const { items } = await call(`GET ${CP}/{name}/access`, { params });
  if (items.length === 0 && !options.output) return note(`${keyOf(params)} has no tokens that you can see.`);
  const rows = items.map((each) => [
    each.id,
    each.name ?? '(personal)',
    each.level,
    describeUser(each.user),
    each.expiresAt,
    each.lastUsedAt ?? '',
  ]);
  print(options.output, { items }, table([['ID', 'NAME', 'LEVEL', 'USER', 'EXPIRES', 'LAST USED'], ...rows]));
}

async function createToken(
  name: string,
  tokenName: string,
  options: ClientOptions & { level: Level; expiresIn?: number },
): Promise<void> {
  const [{ call }, params] = await locate(name, options);
  const { level, expiresIn } = options;
  const made = await call(`POST ${CP}/{name}/access`, { params, body: { name: tokenName, level, expiresIn } });
  note(`The token ${tokenName} has ${level} access to ${keyOf(params)} until ${made.expiresAt}. Keep it secret.`);
  print(options.output, made, made.kubeconfig.trimEnd());
}

async function revokeToken(name: string, given: string, options: ClientOptions & { yes?: boolean }): Promise<void> {
  const [{ call }, params] = await locate(name, options);
  const { items } = await call(`GET ${CP}/{name}/access`, { params });
  // The id comes first, or a token could be named after another's id and shield it.
  const token = items.find(({ id }) => id === given) ?? items.find((each) => each.name === given);
  if (!token)
    throw new AppError(
      'NotFound',
      `${keyOf(params)} has no token ${given} that you can revoke. "planedeck tokens ${keyOf(params)}${onThisServer()}" lists them.`,
    );
  const what = token.name ? `token ${token.name}` : `personal token ${token.id} of ${describeUser(token.user)}`;
  if (process.stdin.isTTY && !options.yes)
    await confirm(`Whatever uses it stops working. Revoke the ${what}?`, false, { aside: true });
  const revoked = await call(`DELETE ${CP}/{name}/access/{id}`, { params: { ...params, id: token.id } });
  print(options.output, revoked, `The ${what} was revoked.`);
}
