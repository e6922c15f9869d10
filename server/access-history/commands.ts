import { z } from 'zod';
import type { AccessGrant, AccessHistoryFilter, AccessHistoryPage, AccessHistoryQuery } from '@/lib/access-history/api';
import { CSV_HEADER, csvCellsOf, csvNotesOf } from '@/lib/access-history/report';
import type { Download } from '@/lib/contract/call';
import { AppError, orUndefined } from '@/lib/errors';
import { toCsv } from '@/lib/files/csv';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import type { Context } from '../cluster/cluster';
import type { Position, Report } from './history';

export async function listAccessHistory(
  { cluster, actor, signal }: Context,
  { limit = DEFAULT_PAGE_SIZE, cursor, ...filter }: AccessHistoryQuery,
): Promise<AccessHistoryPage> {
  const { services } = await cluster.openAsAdmin(actor);
  const report = await services.accessHistory.report(filter);
  let found: { row: AccessGrant; position: Position }[] = [];
  for await (const rows of report.rows(cursor ? readCursor(cursor) : undefined)) {
    signal?.throwIfAborted();
    if (rows.length > 0) found = found.concat(rows);
    if (found.length > limit) break;
  }
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    items: found.slice(0, limit).map(({ row }) => row),
    next: last && Buffer.from(JSON.stringify(last.position)).toString('base64url'),
    recordedSince: report.recordedSince,
    omissions: report.omissions(),
  };
}

function readCursor(cursor: string): Position {
  const text = Buffer.from(cursor, 'base64url').toString();
  const position = orUndefined(() => z.tuple([z.string(), z.string()]).parse(JSON.parse(text)));
  if (position) return position;
  throw new AppError('Invalid', 'The cursor must be the "next" of an earlier page.', { field: 'cursor' });
}

export async function exportAccessHistory({ cluster, actor }: Context, filter: AccessHistoryFilter): Promise<Download> {
  const { services } = await cluster.openAsAdmin(actor);
  return { fileName: 'access-history.csv', text: piecesOf(await services.accessHistory.report(filter)) };
}

async function* piecesOf(report: Report): AsyncGenerator<string> {
  yield toCsv([CSV_HEADER]);
  for await (const rows of report.rows()) if (rows.length > 0) yield toCsv(rows.map(({ row }) => csvCellsOf(row)));
  yield toCsv(csvNotesOf(report.period, report.omissions()));
}
