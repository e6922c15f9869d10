import { bytesToHex, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { AppError } from '../errors';
import { compareText } from '../kube/object';
import type { FleetRow } from './api';
import type { SortField } from './query';
import { STATUSES } from './status';

/** A row's place in an order. A cursor is a place, so pages neither skip nor repeat rows while the fleet changes. */
type Place = [primary: string, namespace: string, name: string];

const PRIMARY: Record<SortField, (row: FleetRow) => string> = {
  namespace: (row) => row.namespace,
  name: (row) => row.name,
  status: (row) => String(STATUSES.indexOf(row.status)),
  class: (row) => row.className ?? '',
  age: (row) => row.createdAt,
};

export const placeOf = (row: FleetRow, field: SortField): Place => [PRIMARY[field](row), row.namespace, row.name];

export function compare(row: FleetRow, field: SortField, [primary, namespace, name]: Place): number {
  return (
    compareText(PRIMARY[field](row), primary) || compareText(row.namespace, namespace) || compareText(row.name, name)
  );
}

/** The sort is stable, so rows in the order of namespace and name need only be compared by the field. */
export function sortedBy(field: SortField, byNamespace: FleetRow[]): FleetRow[] {
  const primary = PRIMARY[field];
  return byNamespace.toSorted((a, b) => compareText(primary(a), primary(b)));
}

export function indexFor(rows: FleetRow[], field: SortField, row: FleetRow): number {
  const place = placeOf(row, field);
  return firstWhere(rows, (other) => compare(other, field, place) >= 0);
}

/** Binary search: `test` must be false for a prefix of the rows and true for the rest. */
export function firstWhere(rows: FleetRow[], test: (row: FleetRow) => boolean): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(rows[middle] as FleetRow)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Hex, so that it can be pasted into a URL as it is. */
export function writeCursor(place: Place): string {
  return bytesToHex(utf8ToBytes(JSON.stringify(place)));
}

export function readCursor(cursor: string): Place {
  try {
    return z
      .tuple([z.string(), z.string(), z.string()])
      .parse(JSON.parse(new TextDecoder().decode(hexToBytes(cursor))));
  } catch {
    throw new AppError('Invalid', 'cursor is not one that this API returned.', { field: 'cursor' });
  }
}
