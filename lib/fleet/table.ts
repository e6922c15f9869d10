import { hexToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { readClaim } from '../claims/claim';
import { AppError } from '../errors';
import { matchesLabels, parseSelector } from '../kube/labels';
import { compareText, keyOf } from '../kube/object';
import { frozenPathOf } from '../schemas/freeze';
import type { ControlPlane } from '../schemas/kplane';
import { wordsOf } from '../text';
import type { FleetPage, FleetQuery, FleetRow, LastUse } from './api';
import type { Fleet } from './fleet';
import { compare, orderOf, placeOf, PRIMARY, writeCursor, type Place } from './order';
import { DEFAULT_PAGE_SIZE, isVisible, type SortField, type Visibility } from './query';
import { rowOf } from './row';
import { noHealth } from './tally';

/** A filter that may not know. */
type Verdict = (row: FleetRow) => boolean | undefined;

/**
 * The fleet's rows, kept sorted in each order that has been asked for, so that an admin's query is one pass with no
 * sort. A tenant's looks at their own rows alone.
 */
export class FleetTable {
  private readonly rows = new Map<string, FleetRow>();
  private readonly orders = new Map<SortField, FleetRow[]>();

  constructor(
    private readonly fleet: Fleet,
    private readonly lastUseOf: (row: FleetRow) => LastUse = () => ({}),
  ) {
    const rebuild = (): void => {
      this.orders.clear();
      for (const controlPlane of fleet.controlPlanes.values()) this.put(controlPlane);
    };
    fleet.namingChanges.add(rebuild);
    fleet.controlPlanes.subscribe((next, previous) => (next ? this.put(next) : previous && this.remove(previous)));
    fleet.addonHolds.subscribe((next, previous) => {
      const hold = next ?? previous;
      const controlPlane = hold && fleet.controlPlanes.get(hold.metadata);
      if (controlPlane) this.put(controlPlane);
    });
    fleet.claimRecords.subscribe((next, previous) => {
      const [now, before] = [next, previous].map((record) => record && readClaim(record));
      const path = (now ?? before)?.path;
      const isOfNote = path && (fleet.snapshotStandings.get({ name: path }) ?? fleet.freezeAt(path));
      if (path && (now?.creator ?? before?.creator ?? isOfNote)) this.putPath(path);
    });
    fleet.snapshotStandings.subscribe((next, previous) => this.putPath((next ?? previous)?.metadata.name ?? ''));
    fleet.idleCounts.subscribe((next, previous) => this.putPath((next ?? previous)?.metadata.name ?? ''));
    fleet.freezeRecords.subscribe((next, previous) => {
      const record = next ?? previous;
      if (record) this.putPath(frozenPathOf(record));
    });
    // The snapshots and a freeze are a row's only while its namespace is the one in the claim, and that may be loaded later.
    fleet.namespaces.subscribe((next, previous) => {
      const { name = '' } = (next ?? previous)?.metadata ?? {};
      if (
        next?.metadata.uid === previous?.metadata.uid ||
        fleet.snapshotStandings.size + fleet.freezeRecords.size === 0
      )
        return;
      for (const controlPlane of fleet.controlPlanes.inNamespace(name)) this.put(controlPlane);
    });
    rebuild();
  }

  query(query: FleetQuery, visibility: Visibility, holds?: Verdict): FleetPage {
    const { sort, limit = DEFAULT_PAGE_SIZE, status } = query;
    const { field, direction } = orderOf(sort);
    const matches = matcherFor(query, this.lastUseOf, Date.now());

    const counts = noHealth();
    const found: FleetRow[] = [];
    let holdsUnknown = 0;
    for (const row of this.rowsIn(scopeOf(query, visibility), field)) {
      if (!matches(row)) continue;
      const hasStatus = !status || (status === 'not-ready' ? row.status !== 'ready' : row.status === status);
      const isHolder = !holds || holds(row);
      if (isHolder === undefined && hasStatus) holdsUnknown++;
      if (!isHolder) continue;
      counts[row.status]++;
      if (hasStatus) found.push(row);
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
      ...(holds && { holdsUnknown }),
    };
  }

  private rowsIn(scope: Visibility, field: SortField): FleetRow[] {
    if (scope === 'all') return this.order(field);
    const all = this.order('namespace');
    const rows = [...scope].sort().flatMap((name) =>
      all.slice(
        firstWhere(all, ({ namespace }) => namespace >= name),
        firstWhere(all, ({ namespace }) => namespace > name),
      ),
    );
    return sortedBy(field, rows);
  }

  private order(field: SortField): FleetRow[] {
    const rows =
      this.orders.get(field) ??
      (field === 'namespace'
        ? [...this.rows.values()].sort((a, b) => compare(a, field, placeOf(b, field)))
        : sortedBy(field, this.order('namespace')));
    this.orders.set(field, rows);
    return rows;
  }

  private putPath(path: string): void {
    for (const user of this.fleet.usersOfPath(path)) this.put(user);
  }

  private put(controlPlane: ControlPlane): void {
    const row = rowOf(controlPlane, this.fleet);
    const old = this.rows.get(keyOf(row));
    this.rows.set(keyOf(row), row);
    for (const [field, rows] of this.orders) {
      // Making room shifts half the fleet, and most changes leave a row where it is.
      if (old && compare(row, field, placeOf(old, field)) === 0) {
        rows[indexFor(rows, field, row)] = row;
        continue;
      }
      if (old) rows.splice(indexFor(rows, field, old), 1);
      rows.splice(indexFor(rows, field, row), 0, row);
    }
  }

  private remove({ metadata }: ControlPlane): void {
    const row = this.rows.get(keyOf(metadata));
    if (!row) return;
    this.rows.delete(keyOf(row));
    for (const [field, rows] of this.orders) rows.splice(indexFor(rows, field, row), 1);
  }
}

function scopeOf({ namespace }: FleetQuery, visibility: Visibility): Visibility {
  return namespace ? new Set(isVisible(visibility, namespace) ? [namespace] : []) : visibility;
}

function matcherFor(query: FleetQuery, lastUseOf: (row: FleetRow) => LastUse, now: number): (row: FleetRow) => boolean {
  const words = wordsOf(query.q ?? '');
  const selector = parseSelector(query.label ?? '');
  const holds = (row: FleetRow, word: string): boolean =>
    row.name.includes(word) ||
    row.namespace.includes(word) ||
    row.clusterPath.includes(word) ||
    row.managementNamespace === word;
  const { expiresWithin, idleFor, snapshotOlderThan } = query;
  const creator = query.createdBy?.trim().toLowerCase();
  const expires = ({ expiresAt }: FleetRow): boolean =>
    expiresWithin === 'never' ? !expiresAt : Date.parse(expiresAt ?? '') <= now + (expiresWithin ?? 0) * 1000;
  const isIdle = (row: FleetRow): boolean => {
    const { lastUsedAt = row.createdAt, lastUseUnknown } = lastUseOf(row);
    // A path's last use may be from before this control plane had it.
    const lastActive = Math.max(Date.parse(row.createdAt), Date.parse(lastUsedAt));
    return !lastUseUnknown && lastActive <= now - (idleFor ?? 0) * 1000;
  };
  // The times compare as text, which saves parsing one for each row.
  const freshAfter =
    typeof snapshotOlderThan === 'number' ? new Date(Math.max(0, now - snapshotOlderThan * 1000)).toISOString() : '';
  return (row) =>
    (snapshotOlderThan === undefined || (row.lastSnapshotAt ?? '') <= freshAfter) &&
    (!creator || row.createdBy?.toLowerCase() === creator) &&
    (expiresWithin === undefined || expires(row)) &&
    (idleFor === undefined || isIdle(row)) &&
    (!query.class || row.className === query.class) &&
    words.every((word) => holds(row, word)) &&
    (selector.length === 0 || matchesLabels(selector, row.labels));
}

/** The sort is stable, so rows in the order of namespace and name need only be compared by the field. */
function sortedBy(field: SortField, byNamespace: FleetRow[]): FleetRow[] {
  const primary = PRIMARY[field];
  return byNamespace.toSorted((a, b) => compareText(primary(a), primary(b)));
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

function readCursor(cursor: string): Place {
  try {
    return z
      .tuple([z.string(), z.string(), z.string()])
      .parse(JSON.parse(new TextDecoder().decode(hexToBytes(cursor))));
  } catch {
    throw new AppError('Invalid', 'cursor is not one that this API returned.', { field: 'cursor' });
  }
}
