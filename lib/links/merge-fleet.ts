import type { FleetPage, FleetRow } from '../fleet/api';
import { compare, orderOf, placeOf, writeCursor, type Sortable } from '../fleet/order';
import { DEFAULT_PAGE_SIZE } from '../fleet/query';
import { compareText } from '../kube/object';
import { sum } from '../numbers';
import type { MergedPage, Part } from './merged';

/*
 * A merged cursor is `from.CLUSTER.PLACE` or `before.CLUSTER.PLACE`. The place is a cursor that every cluster takes,
 * and the cluster's name orders the rows that several have at that place. A page before it is read in reverse order.
 */

interface View {
  sort?: string;
  cursor?: string;
}

type Row = Sortable & { cluster: { name: string } };

/** Anything else is passed on as a place, for the servers to refuse. */
function readCursor(cursor = ''): { isBefore: boolean; cluster: string; place: string } {
  const [, side, cluster = '', place = cursor] = /^(from|before)\.([^.]+)\.(.+)$/.exec(cursor) ?? [];
  return { isBefore: side === 'before', cluster, place };
}

/** The order of one cluster's list, with the cluster's name between rows that are otherwise level. */
export function mergedOrder(sort: string | undefined): (a: Row, b: Row) => number {
  const { field, direction } = orderOf(sort);
  return (a, b) => (compare(a, field, placeOf(b, field)) || compareText(a.cluster.name, b.cluster.name)) * direction;
}

/** What each cluster is asked, beside the filters. */
export function fleetPageQuery({ sort, cursor }: View, size = DEFAULT_PAGE_SIZE): View & { limit: number } {
  const { isBefore, place } = readCursor(cursor);
  const reversed = sort?.startsWith('-') ? sort.slice(1) : `-${sort ?? 'namespace'}`;
  // One row may be on the other side of the cursor, and one more begins the next page.
  return { sort: isBefore ? reversed : sort, cursor: place || undefined, limit: size + 2 };
}

export function mergeFleet(parts: Part<FleetPage>[], view: View, size = DEFAULT_PAGE_SIZE): MergedPage<FleetRow> {
  const { field, direction } = orderOf(view.sort);
  const at = readCursor(view.cursor);
  const placed = (row: Sortable): string => writeCursor(placeOf(row, field));
  const sides = parts.map(({ cluster, reply }) => {
    const [first] = reply.items;
    const isEarlier = compareText(cluster.name, at.cluster) * direction < 0;
    const skipped = first && placed(first) === at.place && isEarlier !== at.isBefore ? 1 : 0;
    return { rows: reply.items.slice(skipped).map((row) => ({ ...row, cluster })), passed: reply.offset + skipped };
  });
  const rows = sides.flatMap((side) => side.rows).sort(mergedOrder(view.sort));
  const total = sum(parts.map(({ reply }) => reply.total));
  const passed = sum(sides.map((side) => side.passed));

  const items = at.isBefore ? rows.slice(-size) : rows.slice(0, size);
  const offset = at.isBefore ? Math.max(0, total - passed - items.length) : passed;
  const cursorAt = (side: string, row: Row | undefined): string | undefined =>
    row && `${side}.${row.cluster.name}.${placed(row)}`;
  const onwards = passed > 0 ? `from.${at.cluster}.${at.place}` : undefined;
  // The first page has no cursor, so that it goes on showing whatever is first.
  const back = offset > size ? cursorAt('before', items[0]) : '';
  return {
    items,
    offset,
    total,
    previous: offset > 0 ? back : undefined,
    next: at.isBefore ? onwards : cursorAt('from', rows[size]),
  };
}
