import { AppError, isAppError } from '@/lib/errors';
import type { FleetRow } from '@/lib/fleet/api';
import { compare, orderOf, placeOf } from '@/lib/fleet/order';
import { listSome } from '@/lib/text';
import { note, plain, print, table } from '../output';
import { connectWith } from './connection';
import { cellsOf, describeEmpty, fetchRows, STALE, type ListOptions } from './fleet-rows';
import { Saved, savedLogins, type ServerLogin } from './saved';
import { noteLoginsWithoutUrl } from './servers';

type State = 'ready' | 'slow' | 'down' | 'signed-out' | 'refused' | 'bad-reply';
type Answer = Pick<ServerLogin, 'name' | 'server'> & {
  state: State;
  items?: FleetRow[];
  stale?: boolean;
  error?: AppError;
};

/** A timer that is set further ahead fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const WORDS: Record<Exclude<State, 'ready'>, string> = {
  slow: 'is slow',
  down: 'is down',
  'signed-out': 'is signed out',
  refused: 'refuses',
  'bad-reply': 'gave a bad reply',
};

/** Each server is asked with its own saved login, and never with a token that was given. */
export async function listAllServers(options: ListOptions): Promise<void> {
  const logins = await savedLogins();
  await noteLoginsWithoutUrl();
  if (logins.length === 0)
    throw new AppError('Unauthenticated', 'No login is saved. Run "planedeck login URL" for each cluster.');
  if (options.token) note('--all-servers uses only saved logins, so PLANEDECK_TOKEN is not sent to any cluster.');
  if (options.server && !logins.some(({ server }) => server === options.server))
    note(`PLANEDECK_SERVER names ${options.server}, but you have no saved login there, so it is left out.`);
  note(`Clusters: ${logins.map(({ name }) => name).join(', ')}`);

  const answers = await Promise.all(logins.map((login) => ask(login, options)));
  const items = answers.flatMap(({ name, items: own = [] }) => own.map((row) => ({ ...row, cluster: name })));
  const { field, direction } = orderOf(options.sort);
  // The sort is stable, so without --sort, and among equals, the rows stay in the order of their clusters.
  if (options.sort) items.sort((a, b) => compare(a, field, placeOf(b, field)) * direction);
  const clusters = answers.map(({ items: own, error, ...rest }) => ({
    ...rest,
    total: own?.length,
    error: error?.message,
  }));
  const missing = answers.filter(({ error }) => error);

  if (items.length > 0 || options.output) {
    const rows = cellsOf(items, options).map((cells, index) => [items[index - 1]?.cluster ?? 'CLUSTER', ...cells]);
    print(options.output, { items, clusters, complete: missing.length === 0 }, table(rows));
  } else if (missing.length === 0) note(describeEmpty(options));
  for (const { name, state, stale, error } of answers) {
    // On one line, so that a server cannot write what looks like another's.
    if (state !== 'ready') note(`${name} ${WORDS[state]}: ${plain(error?.message ?? '')}`);
    else if (stale) note(`${name}: ${STALE}`);
  }
  const [first] = missing;
  if (!first?.error) return;
  throw new AppError(
    missing.every(({ state }) => state === first.state) ? first.error.code : 'Unavailable',
    `The list is incomplete. It lacks the control planes of ${listSome(missing.map(({ name }) => name))}.`,
  );
}

async function ask(login: ServerLogin, options: ListOptions): Promise<Answer> {
  const { name, server } = login;
  const signal = AbortSignal.timeout(Math.min(options.timeout * 1000, LONGEST_TIMER_MS));
  const failed = (state: State, error: AppError): Answer => ({ name, server, state, error });
  try {
    const { items, stale } = await fetchRows(connectWith(new Saved(server), login), options, signal);
    // One server's malformed row must not take the others' rows with it.
    if (
      cellsOf(items, options)
        .flat()
        .some((cell) => typeof cell !== 'string')
    )
      throw new TypeError();
    return { name, server, state: 'ready', items, stale };
  } catch (error) {
    if (signal.aborted)
      return failed(
        'slow',
        new AppError('Unavailable', `It did not answer within ${options.timeout} s. Pass --timeout to wait longer.`),
      );
    if (!isAppError(error))
      return failed(
        'bad-reply',
        new AppError('Unavailable', `${server} did not send a complete list of control planes.`),
      );
    const state = error.code === 'Unauthenticated' ? 'signed-out' : error.code === 'Unavailable' ? 'down' : 'refused';
    return failed(state, new AppError(error.code, String(error.message)));
  }
}
