import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { compareText } from '../kube/object';
import type { FleetRow } from './api';
import type { SortField } from './query';
import { STATUSES } from './status';

/** What a row's order depends on. */
export type Sortable = Pick<FleetRow, 'namespace' | 'name' | 'status' | 'className' | 'createdAt' | 'lastSnapshotAt'>;

/** A row's place in an order. A cursor is a place, so pages neither skip nor repeat rows while the fleet changes. */
export type Place = [primary: string, namespace: string, name: string];

export const PRIMARY: Record<SortField, (row: Sortable) => string> = {
  namespace: (row) => row.namespace,
  name: (row) => row.name,
  status: (row) => String(STATUSES.indexOf(row.status)),
  class: (row) => row.className ?? '',
  age: (row) => row.createdAt,
  snapshot: (row) => row.lastSnapshotAt ?? '',
};

/** `sort` is one that the API takes, such as `-age`. */
export function orderOf(sort = 'namespace'): { field: SortField; direction: 1 | -1 } {
  const field = sort.replace('-', '') as SortField;
  // The smallest age is the latest timestamp.
  return { field, direction: sort.startsWith('-') === (field === 'age' || field === 'snapshot') ? 1 : -1 };
}

export const placeOf = (row: Sortable, field: SortField): Place => [PRIMARY[field](row), row.namespace, row.name];

export function compare(row: Sortable, field: SortField, [primary, namespace, name]: Place): number {
  return (
    compareText(PRIMARY[field](row), primary) || compareText(row.namespace, namespace) || compareText(row.name, name)
  );
}

/** Hex, so that it can be pasted into a URL as it is. */
export function writeCursor(place: Place): string {
  return bytesToHex(utf8ToBytes(JSON.stringify(place)));
}
