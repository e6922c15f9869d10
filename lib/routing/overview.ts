import type { SortedMultimap } from '../sorted-multimap';
import { isVisible, type Visibility } from '../fleet/query';
import { compareText } from '../kube/object';
import type { RoutingRowPage, RoutingOverview, RouteGroupSummary } from './api';
import type { Verdict } from './hop';
import { routeGroupOf, type RoutingRow } from './row';

const MAX_GROUPS = 100;

const noVerdicts = (): Record<Verdict, number> => ({ broken: 0, unknown: 0, ok: 0 });

function selector(visibility: Visibility, q = ''): (row: RoutingRow) => boolean {
  const needle = q.trim().toLowerCase();
  return ({ namespace, name, url }) =>
    isVisible(visibility, namespace) && (!needle || `${namespace}/${name} ${url ?? ''}`.includes(needle));
}

/** Counts only what the reader may see, so a group with none of their control planes is not there at all. */
export function summarize(
  routingRows: SortedMultimap<RoutingRow>,
  visibility: Visibility,
  q?: string,
): Pick<RoutingOverview, 'ways' | 'totalWays' | 'counts'> {
  const isSelected = selector(visibility, q);
  const overall = noVerdicts();
  const groups = routingRows.keys().flatMap((id): RouteGroupSummary[] => {
    const counts = noVerdicts();
    for (const row of routingRows.unsorted(id)) {
      if (!isSelected(row)) continue;
      counts[row.verdict]++;
      overall[row.verdict]++;
    }
    const total = counts.broken + counts.unknown + counts.ok;
    return total > 0 ? [{ id, ...routeGroupOf(id), counts, total }] : [];
  });
  groups.sort((a, b) => b.counts.broken - a.counts.broken || b.total - a.total || compareText(a.id, b.id));
  return { ways: groups.slice(0, MAX_GROUPS), totalWays: groups.length, counts: overall };
}

export function rowsInGroup(
  group: string,
  routingRows: SortedMultimap<RoutingRow>,
  visibility: Visibility,
  { q, offset = 0, limit = Infinity }: { q?: string; offset?: number; limit?: number },
): RoutingRowPage {
  const matching = routingRows.sorted(group).filter(selector(visibility, q));
  return { items: matching.slice(offset, offset + limit), total: matching.length };
}
