import { setImmediate } from 'node:timers/promises';
import type { Download } from '@/lib/contract/call';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import { groupBy } from '@/lib/group-by';
import { memoize } from '@/lib/memoize';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Grouping, UsageFilter, UsageQuery, UsageReport } from '@/lib/usage/api';
import { csvHeader, csvLines } from '@/lib/usage/csv';
import { secondsOf, timestampOf } from '@/lib/usage/days';
import { accountKey, type AccountRef } from '@/lib/usage/record';
import { reportOn, type Present, type Sum, type Tenancy } from '@/lib/usage/report';
import type { Context, ReadContext } from '../cluster/cluster';
import { isCounted, nowInSeconds } from './history';

const ROWS_AT_ONCE = 500;

export async function getUsage({ cluster, actor }: Context, query: UsageQuery): Promise<UsageReport> {
  const opened = await cluster.openList(actor, { filter: query.namespace });
  const { offset = 0, limit = DEFAULT_PAGE_SIZE } = query;
  const { rows, ...sums } = reportFor(opened, query, offset + limit);
  const { visibility, services } = opened;
  const { clock } = services.usageHistory;
  // The empty namespace has a part in every shard.
  const namespaces = query.namespace ? [query.namespace] : visibility === 'all' ? [''] : [...visibility];
  return {
    items: rows.slice(offset, offset + limit).map(({ row }) => row),
    offset,
    ...sums,
    since: clock ? timestampOf(clock.since) : null,
    incomplete: !namespaces.every((namespace) => services.usageHistory.isKnown(namespace)),
    stale: cluster.watches.isStale,
    forbidden: isEmpty(visibility),
  };
}

export async function exportUsage({ cluster, actor }: Context, filter: UsageFilter): Promise<Download> {
  const { rows } = reportFor(await cluster.openList(actor, { filter: filter.namespace }), filter);
  return { fileName: 'usage.csv', text: piecesOf(filter.groupBy ?? 'controlPlane', rows) };
}

async function* piecesOf(grouping: Grouping, rows: Sum[]): AsyncGenerator<string> {
  yield csvHeader(grouping);
  for (let at = 0; at < rows.length; at += ROWS_AT_ONCE) {
    const piece = rows.slice(at, at + ROWS_AT_ONCE).map(({ row }) => row);
    yield csvLines(grouping, piece);
    await setImmediate();
  }
}

function reportFor(opened: ReadContext, filter: UsageFilter, mostRows?: number): ReturnType<typeof reportOn> {
  const { tenants, usageHistory } = opened.services;
  // This refuses while the tree cannot be read. Every tenant would seem to have no cost centre.
  if (filter.groupBy === 'costCentre' || filter.costCentre !== undefined) tenants.forest();
  const now = nowInSeconds();
  return reportOn(tenanciesFor(opened, filter, now), filter, usageHistory.clock, now, mostRows);
}

const createdAt = memoize(({ metadata }: ControlPlane) => secondsOf(metadata.creationTimestamp));

/** A member sees the history of the very namespaces that they are in, and not of earlier ones with those names. */
function tenanciesFor(
  { fleet, services, visibility }: ReadContext,
  { namespace }: UsageFilter,
  now: number,
): Tenancy[] {
  const { meter, usageHistory } = services;
  const books = usageHistory.books(now);
  const controlPlanes = namespace ? fleet.controlPlanes.inNamespace(namespace) : [...fleet.controlPlanes.values()];
  const byNamespace = groupBy(controlPlanes.filter(isCounted), ({ metadata }) => metadata.namespace ?? '');
  const uidOf = (name: string): string => fleet.namespaces.get({ name })?.metadata.uid ?? '';

  const accounts = new Map<string, AccountRef>();
  for (const name of namespace ? [namespace] : visibility === 'all' ? byNamespace.keys() : visibility) {
    const account = { namespace: name, uid: uidOf(name) };
    if (isVisible(visibility, name)) accounts.set(accountKey(account), account);
  }
  if (visibility === 'all')
    for (const [key, book] of books) if (!namespace || book.namespace === namespace) accounts.set(key, book);

  const presentOf = (controlPlane: ControlPlane): Present => {
    const { metadata } = controlPlane;
    const to = metadata.deletionTimestamp ? secondsOf(metadata.deletionTimestamp) : undefined;
    return { name: metadata.name, from: createdAt(controlPlane), to, size: meter.of(metadata, pathOf(controlPlane)) };
  };
  return [...accounts].map(([key, account]) => {
    const book = books.get(key);
    const isDeleted = account.uid !== uidOf(account.namespace);
    return {
      namespace: account.namespace,
      costCentre: (usageHistory.costCentreOf(account) ?? book?.costCentre) || undefined,
      isDeleted,
      isKnown: usageHistory.isKnown(account.namespace),
      present: isDeleted ? [] : (byNamespace.get(account.namespace) ?? []).map(presentOf),
      book,
    };
  });
}
