import { setImmediate } from 'node:timers/promises';
import { permissionsFor } from '@/lib/access/levels';
import { isoTime, type HistoryEntry } from '@/lib/activity/entries';
import { CSV_COLUMNS, csvRow, cursorAt, matcherOf, pageOf } from '@/lib/activity/page';
import { withoutOtherTenants, type ActivityEntry } from '@/lib/activity/record';
import type { ActivityFilter, ActivityList, ActivityQuery } from '@/lib/activity/requests';
import type { Download } from '@/lib/contract/call';
import { AppError, clientGone, isAppError } from '@/lib/errors';
import { toCsv } from '@/lib/files/csv';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context } from '../cluster/cluster';
import type { ActivityHistory, Homes } from './history';

const DEFAULT_LIMIT = 50;
const ROWS_AT_ONCE = 1_000;

/** One page, newest first: of one namespace, or without one of all that the actor may see. */
export async function listActivity(context: Context, query: ActivityQuery): Promise<ActivityList> {
  const { history, homes } = await open(context, query);
  const { retention } = history;
  const options = { limit: query.limit ?? DEFAULT_LIMIT, select: selector(context, query), foldsRepeats: !!retention };
  async function read(withoutStore: boolean): Promise<ActivityList & { items: HistoryEntry[]; last: string }> {
    const { batches, incomplete, stuckSince } = await history.read(homes, query, { withoutStore });
    const { items, next, end = { at: isoTime(Date.now()), id: '' } } = await pageOf(batches, options);
    const delayed =
      stuckSince &&
      `Entries have been waiting for the store since ${stuckSince}. They are shown here, but only a limited number can wait. A platform admin can find the cause on the Status page.`;
    return { items, next, incomplete, delayed, last: cursorAt(end) };
  }
  const [{ last: _, items, ...page }, visibility] = await Promise.all([
    read(false).catch(async (error: unknown) => {
      if (query.cursor || !isAppError(error, 'SnapshotFailed')) throw asUnavailable(error);
      // With a cursor that leads to the store, a program that pages cannot take this for all there is.
      const latest = await read(true);
      return { ...latest, next: latest.last, incomplete: `Only the latest entries are here. ${error.message}` };
    }),
    context.actor.visibility(),
  ]);
  return {
    items: items.map((each: HistoryEntry) => {
      const { id: _, ...entry } = each;
      return withoutOtherTenants(entry, visibility);
    }),
    ...page,
    retention,
    oldestAt: retention ? undefined : await oldestAt(context, history, homes, query),
  };
}

/** Every entry that the list would show, with a row for each repeat that the store has. */
export async function exportActivity(context: Context, filter: ActivityFilter): Promise<Download> {
  const { history, homes } = await open(context, filter);
  const { batches, incomplete } = await history.read(homes, filter).catch((error: unknown) => {
    throw asUnavailable(error);
  });
  if (incomplete) throw new AppError('Unavailable', `${incomplete} Try again in a moment.`, { retryAfter: 10 });
  const [select, visibility] = [selector(context, filter), await context.actor.visibility()];
  async function* text(): AsyncGenerator<string> {
    yield toCsv([CSV_COLUMNS]);
    for await (const batch of batches)
      for (let at = 0; at < batch.length; at += ROWS_AT_ONCE) {
        const entries = await select(batch.slice(at, at + ROWS_AT_ONCE));
        if (entries.length === 0) continue;
        yield toCsv(
          entries.map((entry) => csvRow(visibility === 'all' ? entry : withoutOtherTenants(entry, visibility))),
        );
      }
  }
  return { fileName: 'activity.csv', text: text() };
}

/** For the page of one namespace. Across namespaces that would take every record. */
async function oldestAt(
  context: Context,
  history: ActivityHistory,
  homes: Homes,
  { namespace, includeDeleted }: ActivityFilter,
): Promise<string | undefined> {
  if (!namespace || includeDeleted) return undefined;
  const select = selector(context, {});
  let oldest: string | undefined;
  for await (const batch of (await history.read(homes, {})).batches)
    oldest = (await select(batch)).at(-1)?.at ?? oldest;
  return oldest;
}

const asUnavailable = (error: unknown): unknown =>
  isAppError(error, 'SnapshotFailed')
    ? new AppError('Unavailable', `The activity cannot be read. ${error.message}`)
    : error;

async function open(
  { cluster, actor }: Context,
  { namespace, includeDeleted }: ActivityFilter,
): Promise<{ history: ActivityHistory; homes: Homes }> {
  if (includeDeleted) return { history: (await cluster.openAsAdmin(actor)).services.activityHistory, homes: 'all' };
  if (namespace) {
    const { services } = await cluster.open(actor, permission('list', CONTROL_PLANES, { namespace }));
    return { history: services.activityHistory, homes: await services.activityHistory.homesOf(namespace) };
  }
  const { services, fleet, visibility } = await cluster.openList(actor);
  if (await actor.isPlatformAdmin()) return { history: services.activityHistory, homes: 'all' };
  const namespaces =
    visibility === 'all'
      ? [...fleet.namespaces.values()]
      : [...visibility].flatMap((name) => fleet.namespaces.get({ name }) ?? []);
  return { history: services.activityHistory, homes: namespaces.flatMap(({ metadata }) => metadata.uid ?? []) };
}

/** Picks the entries that match and that the actor may see. Other requests get a turn before each batch. */
function selector(context: Context, filter: ActivityFilter): (batch: HistoryEntry[]) => Promise<HistoryEntry[]> {
  const matches = matcherOf(filter);
  const verdicts = new Map<string, boolean>();
  return async (batch) => {
    await setImmediate();
    if (context.signal?.aborted) throw clientGone();
    const selected: HistoryEntry[] = [];
    for (const entry of batch.filter(matches)) {
      const { namespace, controlPlane, restricted, level } = entry;
      const question = level ? `${level} ${namespace} ${controlPlane}` : `${restricted} ${namespace}`;
      if (!verdicts.has(question)) verdicts.set(question, await maySee(context, entry));
      if (verdicts.get(question)) selected.push(entry);
    }
    return selected;
  };
}

async function maySee(
  { actor }: Context,
  { namespace, controlPlane, restricted, level }: ActivityEntry,
): Promise<boolean> {
  if (level) return actor.canAny(permissionsFor(level, { namespace, name: controlPlane }));
  return !restricted || actor.can(permission('list', ROLE_BINDINGS, { namespace }));
}
