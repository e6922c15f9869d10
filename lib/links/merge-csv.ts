import { parse } from 'csv-parse/browser/esm/sync';
import { toCsv } from '../files/csv';
import type { Status } from '../fleet/status';
import { mergedOrder } from './merge-fleet';

export interface FleetFile {
  header: string[];
  rows: string[][];
}

const SORTED_BY = ['name', 'tenant', 'status', 'class', 'created', 'last snapshot'];
/** Every row of the merged file gets a cell for each column, so one cluster's columns cost all the others. */
const MAX_COLUMNS = 64;

/** Throws unless the text is a fleet's CSV file. */
export function readFleetFile(text: string): FleetFile {
  const [header = [], ...rows] = parse(text, { record_delimiter: '\r\n' });
  const isFleet = SORTED_BY.every((title) => header.includes(title)) && !header.includes('cluster');
  if (!isFleet || header.length > MAX_COLUMNS) throw new Error('This is not a list of control planes.');
  return { header, rows };
}

/** Columns are matched by their titles, since another release may have more. Formulas are made harmless again. */
export function mergeFleetFiles(files: (FleetFile & { cluster: string })[], sort: string | undefined): string {
  const titles = [...new Set(files.flatMap(({ header }) => header))];
  const lines = files.flatMap(({ cluster, header, rows }) => {
    const columns = new Map(header.map((title, index) => [title, index]));
    return rows.map((row) => {
      const cell = (title: string): string => row[columns.get(title) ?? -1] ?? '';
      return {
        cluster: { name: cluster },
        name: cell('name'),
        namespace: cell('tenant'),
        status: cell('status') as Status,
        className: cell('class'),
        createdAt: cell('created'),
        lastSnapshotAt: cell('last snapshot'),
        cells: [cluster, ...titles.map(cell)],
      };
    });
  });
  return toCsv([['cluster', ...titles], ...lines.sort(mergedOrder(sort)).map(({ cells }) => cells)]);
}
