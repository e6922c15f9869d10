import { toCsv } from '../files/csv';
import type { Grouping, UsageRow } from './api';

type Columns = Record<string, (row: UsageRow) => string | number | boolean | null | undefined>;

const PLACE: Columns = {
  tenant: (row) => row.namespace,
  'cost centre': (row) => row.costCentre,
  deleted: (row) => row.deleted,
};
const MEMBERS: Columns = { 'control planes': (row) => row.controlPlanes, 'not measured': (row) => row.unmeasured };

const SUBJECTS: Record<Grouping, Columns> = {
  controlPlane: { name: (row) => row.name || '(other deleted control planes)', ...PLACE },
  tenant: { ...PLACE, ...MEMBERS },
  costCentre: { 'cost centre': (row) => row.name || '(no cost centre)', ...MEMBERS },
};

/** A row whose control planes are all gone has no size, which is not the same as an unknown one. */
const sizeField =
  (field: 'objects' | 'bytes' | 'measuredAt'): Columns[string] =>
  (row) =>
    row.controlPlanes === 0 ? '' : row[field];

const FIGURES: Columns = {
  objects: sizeField('objects'),
  bytes: sizeField('bytes'),
  'measured at': sizeField('measuredAt'),
  requests: (row) => row.requests,
  errors: (row) => row.errors,
  'counted at': (row) => row.countedAt,
  'control-plane hours': (row) => row.hours,
};

const columnsOf = (grouping: Grouping): Columns => ({ ...SUBJECTS[grouping], ...FIGURES });

export const csvHeader = (grouping: Grouping): string => toCsv([Object.keys(columnsOf(grouping))]);

/** An empty cell would count as zero in a spreadsheet, so what is unknown says so. */
export function csvLines(grouping: Grouping, rows: UsageRow[]): string {
  const cells = Object.values(columnsOf(grouping));
  const textOf = (value: ReturnType<Columns[string]>): string => (value === null ? 'unknown' : String(value ?? ''));
  return toCsv(rows.map((row) => cells.map((cell) => textOf(cell(row)))));
}
