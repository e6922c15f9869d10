import { pipelineKey, pipelineOfUser } from '../rbac/pipelines';
import { isoTime, LONGEST_GAP_MS, type HistoryEntry, type Position } from './entries';
import type { Span } from './merge';
import { counted, repeats, type ActivityEntry } from './record';
import { CURSOR, endOf, type ActivityFilter } from './requests';

/** A search that has gone through this many entries ends its page at the next midnight. */
const MOST_SEARCHED = 250_000;
const MOST_ON_ONE_LINE = 1_000;

/** It holds nothing but the place of an entry that its reader has been shown, or a midnight. */
export const cursorAt = ({ at, id }: Position): string => `${Date.parse(at)}-${id}`;

/** The empty id comes after every entry of its millisecond. */
export function spanOf({ since, until, cursor }: ActivityFilter): Span {
  const [, ms, id = ''] = CURSOR.exec(cursor ?? '') ?? [];
  const end = until === undefined ? Infinity : endOf(until);
  const from = since === undefined ? '' : isoTime(Date.parse(since) - LONGEST_GAP_MS);
  if (ms !== undefined && Number(ms) < end) return { from, after: { at: isoTime(Number(ms)), id } };
  return { from, after: until === undefined ? undefined : { at: isoTime(end), id: '' } };
}

/** A pipeline also goes by the name that pages show. */
function isBy({ user }: ActivityEntry, name: string): boolean {
  const pipeline = name.includes('/') && pipelineOfUser(user);
  return user === name || (pipeline ? pipelineKey(pipeline) === name : false);
}

/** For entries within `spanOf` the filter. Nobody knows what a gap hides, so only its dates can rule it out. */
export function matcherOf(filter: ActivityFilter): (entry: ActivityEntry) => boolean {
  const { namespace, includeDeleted, controlPlane, user } = filter;
  const since = filter.since === undefined ? '' : isoTime(Date.parse(filter.since));
  const action = filter.action?.toLowerCase();
  const isOfOther = (entry: ActivityEntry): boolean =>
    Boolean(includeDeleted && namespace && entry.namespace !== namespace);
  return (entry) =>
    entry.gap
      ? entry.gap.to >= since && !(entry.namespace && isOfOther(entry))
      : entry.at >= since &&
        !isOfOther(entry) &&
        (!user || isBy(entry, user)) &&
        (!controlPlane || entry.controlPlane === controlPlane) &&
        (!action || entry.action.toLowerCase().includes(action));
}

interface PageOptions {
  limit: number;
  /** Those of a batch that match, and that the reader may see. */
  select(batch: HistoryEntry[]): Promise<HistoryEntry[]>;
  /** Counts repeats that follow one another on one line. */
  foldsRepeats: boolean;
  mostSearched?: number;
}

/** `end` is the last entry that the page covers. */
export async function pageOf(
  batches: AsyncIterable<HistoryEntry[]>,
  { limit, select, foldsRepeats, mostSearched = MOST_SEARCHED }: PageOptions,
): Promise<{ items: HistoryEntry[]; next?: string; end?: Position }> {
  const items: HistoryEntry[] = [];
  let end: Position | undefined;
  let [searched, midnight] = [0, ''];
  for await (const batch of batches) {
    const due = midnight ? batch.filter(({ at }) => at >= midnight) : batch;
    for (const entry of await select(due)) {
      const line = items.at(-1);
      const folds = foldsRepeats && line && !line.gap && (line.count ?? 1) < MOST_ON_ONE_LINE && repeats(line, entry);
      if (folds) items[items.length - 1] = counted(entry, line);
      else if (end && items.length === limit) return { items, end, next: cursorAt(end) };
      else items.push(entry);
      end = entry;
    }
    if (due.length < batch.length) return { items, end, next: cursorAt({ at: midnight, id: '' }) };
    searched += batch.length;
    const oldest = batch.at(-1);
    if (oldest && searched >= mostSearched) midnight ||= `${oldest.at.slice(0, 10)}T00:00:00.000Z`;
  }
  return { items, end };
}

export const CSV_COLUMNS = ['time', 'user', 'action', 'tenant', 'control plane', 'source', 'request', 'count', 'run'];

export function csvRow({
  at,
  user,
  action,
  namespace,
  controlPlane,
  level,
  request,
  count,
  gap,
  run,
}: ActivityEntry): string[] {
  const source = gap ? 'gap' : level ? 'kubectl' : 'planedeck';
  return [
    at,
    user,
    action,
    namespace ?? '',
    controlPlane ?? '',
    source,
    request,
    String(gap ? (gap.entries ?? '') : (count ?? 1)),
    run ?? '',
  ];
}
