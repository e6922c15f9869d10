import type { Command } from 'commander';
import type { DeletedEntry } from '@/lib/deleted/api';
import { AppError } from '@/lib/errors';
import { MAX_PAGE_SIZE } from '@/lib/fleet/query';
import { keyOf, type Ref } from '@/lib/kube/object';
import { listSome } from '@/lib/text';
import { flag, parseNonEmpty } from '../options';
import { confirm, note, print, table } from '../output';
import { connectToPlanedeck, locate, type ClientOptions, type Connection } from './connection';
import { describeReadiness, follow } from './control-planes';
import { asClient, NAME_ARGUMENT, onOne, withWait, yesFlag } from './flags';
import type { Waiting } from './poll';
import { onThisServer } from './servers';

export function deletedCommands(): Command[] {
  return [
    asClient('deleted', 'list the recently deleted control planes', 'all').action(listDeleted),
    withWait(asClient('bring-back', 'bring back a deleted control plane with its retained data'), 'it is Ready')
      .argument(...NAME_ARGUMENT)
      .addOption(
        flag('--deletion <id>', 'the id from "planedeck deleted", if several control planes had this name').argParser(
          parseNonEmpty,
        ),
      )
      .addOption(yesFlag())
      .action(onOne(bringBack)),
  ];
}

/** The newest first. */
async function allDeleted({ call }: Connection, filter: Partial<Ref>): Promise<DeletedEntry[]> {
  const items: DeletedEntry[] = [];
  for (;;) {
    const query = { ...filter, offset: items.length, limit: MAX_PAGE_SIZE };
    const page = await call('GET /deleted-control-planes', { query });
    if (page.forbidden)
      throw new AppError(
        'Forbidden',
        `There is no namespace where you may list control planes. Ask an owner of your team's tenant to add you.`,
      );
    items.push(...page.items);
    if (page.items.length === 0 || items.length >= page.total) return items;
  }
}

async function listDeleted(options: ClientOptions): Promise<void> {
  const items = await allDeleted(await connectToPlanedeck(options), { namespace: options.namespace });
  if (items.length === 0 && !options.output) return note('No control plane was deleted recently.');
  const rows = items.map((each) => [
    each.namespace,
    each.name,
    each.data,
    each.deletedAt,
    each.expired ? '(expired)' : (each.deletedBy ?? ''),
    each.id,
  ]);
  print(options.output, { items }, table([['NAMESPACE', 'NAME', 'DATA', 'DELETED', 'BY', 'ID'], ...rows]));
}

async function bringBack(
  name: string,
  options: ClientOptions & Waiting & { deletion?: string; yes?: boolean },
): Promise<void> {
  const [connection, params] = await locate(name, options, 'create');
  const named = (await allDeleted(connection, params)).filter(({ id }) => id === (options.deletion ?? id));
  const withData = named.filter(({ data }) => data === 'retained' || data === 'deleting');
  if (withData.length > 1) {
    const choices = listSome(withData.map(({ id, deletedAt }) => `${id} (deleted at ${deletedAt})`));
    throw new AppError(
      'Invalid',
      `Several deleted control planes had the name ${keyOf(params)}. Say which with --deletion: ${choices}.`,
    );
  }
  // If the control plane has no data left, the server says why it cannot come back.
  const entry = withData[0] ?? named[0];
  if (!entry)
    throw new AppError(
      'NotFound',
      `There is no such deletion of ${keyOf(params)}. "planedeck deleted${onThisServer()}" lists them.`,
    );

  const question = `Bring back ${keyOf(params)}, which was deleted at ${entry.deletedAt}? The tenant's members get access to its data.`;
  if (process.stdin.isTTY && !options.yes && !entry.denied) await confirm(question, false, { aside: true });
  const back = await connection.call('POST /namespaces/{namespace}/deleted-control-planes/{id}/bring-back', {
    params: { namespace: params.namespace, id: entry.id },
  });
  back.notes.forEach(note);
  const controlPlane = await follow(connection, params, options, 'Ready', (found) => {
    if (!found || found.deletion) throw new AppError('NotFound', `${keyOf(params)} has been deleted meanwhile.`);
    return found.ready;
  });
  const words = `${keyOf(params)} was brought back. ${describeReadiness(params, controlPlane)}`;
  print(options.output, { ...back, ...controlPlane }, words);
}
