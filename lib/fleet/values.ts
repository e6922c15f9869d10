import { compareText } from '../kube/object';
import type { FilterValues, FleetRow } from './api';

const VALUES_OFFERED = 20;

/** The values by which a filter finds a row, for the filters that need nothing but the row. */
export const VALUES_OF = {
  namespace: (row: FleetRow) => [row.namespace],
  class: (row: FleetRow) => [row.className],
  createdBy: (row: FleetRow) => [row.createdBy],
  label: ({ labels = {} }: FleetRow) => Object.entries(labels).map(([key, value]) => `${key}=${value}`),
};

/** The values that contain a text: the text itself first, then those that begin with it, and then the most common. */
export function countValues<Row>(
  rows: Row[],
  valuesOf: (row: Row) => (string | undefined)[],
  containing = '',
): FilterValues {
  const counts = new Map<string, number>();
  for (const row of rows) for (const value of valuesOf(row)) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);

  const wanted = containing.trim().toLowerCase();
  const found = [...counts].flatMap(([value, count]) => {
    const at = value.toLowerCase().indexOf(wanted);
    return at < 0 ? [] : { value, count, rank: at > 0 ? 2 : Number(value.length > wanted.length) };
  });
  found.sort((a, b) => a.rank - b.rank || b.count - a.count || compareText(a.value, b.value));
  return { items: found.slice(0, VALUES_OFFERED).map(({ value, count }) => ({ value, count })), total: found.length };
}
