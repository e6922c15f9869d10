import { bytesToHex, hexToBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { AppError } from '../errors';
import { matchesLabels, parseSelector } from '../kube/labels';
import { compareText, keyOf } from '../kube/object';
import type { ControlPlane } from '../schemas/kplane';
import type { Fleet } from './fleet';
import {
  DEFAULT_PAGE_SIZE,
  isVisible,
  type FleetPage,
  type FleetQuery,
  type SortField,
  type Visibility,
} from './query';
import { rowOf, STATUSES, type FleetRow } from './row';

/** A row's place in an order. A cursor is a place, so pages neither skip nor repeat rows while the fleet changes. */
type Place = [primary: string, namespace: string, name: string];

const PRIMARY: Record<SortField, (row: FleetRow) => string> = {
  namespace: (row) => row.namespace,
  name: (row) => row.name,
  status: (row) => String(STATUSES.indexOf(row.status)),
  class: (row) => row.className ?? '',
  age: (row) => row.createdAt,
};

const placeOf = (row: FleetRow, field: SortField): Place => [PRIMARY[field](row), row.namespace, row.name];

function compare(row: FleetRow, field: SortField, [primary, namespace, name]: Place): number {
  return (
    compareText(PRIMARY[field](row), primary) || compareText(row.namespace, namespace) || compareText(row.name, name)
  );
}

/** The fleet's rows, kept sorted in each order that has been asked for, so that a query is one pass with no sort. */
export class FleetTable {
  private readonly rows = new Map<string, FleetRow>();
  private readonly orders = new Map<SortField, FleetRow[]>();

  constructor(private readonly fleet: Fleet) {
    const rebuild = (): void => {
      this.orders.clear();
      for (const controlPlane of fleet.controlPlanes.values()) this.put(controlPlane);
    };
    fleet.onNamingChange(rebuild);
    fleet.controlPlanes.subscribe((next, previous) => {
      if (previous) this.remove(previous);
      if (next) this.put(next);
    });
    rebuild();
  }

  query(query: FleetQuery, visibility: Visibility): FleetPage {
    const { sort = 'namespace', limit = DEFAULT_PAGE_SIZE, status } = query;
    const field = sort.replace('-', '') as SortField;
    // The smallest age is the latest timestamp.
    const direction = sort.startsWith('-') === (field === 'age') ? 1 : -1;
    const matches = matcherFor(query, visibility);

    const counts = { failing: 0, deleting: 0, pending: 0, ready: 0 };
    const found: FleetRow[] = [];
    for (const row of this.order(field)) {
      if (!matches(row)) continue;
      counts[row.status]++;
      if (!status || (status === 'not-ready' ? !row.ready : row.status === status)) found.push(row);
    }
    if (direction < 0) found.reverse();

    const from = query.cursor ? readCursor(query.cursor) : undefined;
    const offset = from ? firstWhere(found, (row) => compare(row, field, from) * direction >= 0) : 0;
    const cursorAt = (index: number): string | null => {
      const row = found[index];
      return row ? writeCursor(placeOf(row, field)) : null;
    };
    return {
      items: found.slice(offset, offset + limit),
      total: found.length,
      nextCursor: cursorAt(offset + limit),
      previousCursor: offset > 0 ? cursorAt(Math.max(0, offset - limit)) : null,
      offset,
      counts,
    };
  }

  private order(field: SortField): FleetRow[] {
    const rows = this.orders.get(field) ?? [...this.rows.values()].sort((a, b) => compare(a, field, placeOf(b, field)));
    this.orders.set(field, rows);
    return rows;
  }

  private put(controlPlane: ControlPlane): void {
    this.remove(controlPlane);
    const row = rowOf(controlPlane, this.fleet);
    this.rows.set(keyOf(row), row);
    for (const [field, rows] of this.orders) rows.splice(indexFor(rows, field, row), 0, row);
  }

  private remove({ metadata }: ControlPlane): void {
    const row = this.rows.get(keyOf(metadata));
    if (!row) return;
    this.rows.delete(keyOf(row));
    for (const [field, rows] of this.orders) rows.splice(indexFor(rows, field, row), 1);
  }
}

function matcherFor(query: FleetQuery, visibility: Visibility): (row: FleetRow) => boolean {
  const words = (query.q ?? '')
    .toLowerCase()
    .split(/[\s/]+/)
    .filter(Boolean);
  const selector = parseSelector(query.label ?? '');
  const holds = (row: FleetRow, word: string): boolean =>
    row.name.includes(word) ||
    row.namespace.includes(word) ||
    row.clusterPath.includes(word) ||
    row.managementNamespace === word;
  return (row) =>
    isVisible(visibility, row.namespace) &&
    (!query.namespace || row.namespace === query.namespace) &&
    (!query.class || row.className === query.class) &&
    words.every((word) => holds(row, word)) &&
    matchesLabels(selector, row.labels);
}

function indexFor(rows: FleetRow[], field: SortField, row: FleetRow): number {
  const place = placeOf(row, field);
  return firstWhere(rows, (other) => compare(other, field, place) >= 0);
}

/** Binary search: `test` must be false for a prefix of the rows and true for the rest. */
function firstWhere(rows: FleetRow[], test: (row: FleetRow) => boolean): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(rows[middle] as FleetRow)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Hex, so that it can be pasted into a URL as it is. */
function writeCursor(place: Place): string {
  return bytesToHex(utf8ToBytes(JSON.stringify(place)));
}

function readCursor(cursor: string): Place {
  try {
    return z
      .tuple([z.string(), z.string(), z.string()])
      .parse(JSON.parse(new TextDecoder().decode(hexToBytes(cursor))));
  } catch {
    throw new AppError('Invalid', 'cursor is not one that this API returned.', { field: 'cursor' });
  }
}
