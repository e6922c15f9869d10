import type { FindingsPage, FindingView } from '../findings/api';
import { DEFAULT_PAGE_SIZE } from '../fleet/query';
import { compareText } from '../kube/object';
import { FINDING_CODES } from '../problems/catalogue';
import { sum } from '../numbers';
import type { MergedPage, Part } from './merged';

/*
 * Findings are paged by offset, so a merged cursor holds one for each cluster, as in `from.dev_30.prod_20` or
 * `before.dev_30.prod_20`. A cluster that was missing until now has none, so none of its findings is passed over.
 */

function readCursor(cursor = ''): { isBefore: boolean; offsets: Map<string, number> } {
  const pairs = [...cursor.matchAll(/\.([^._]+)_(\d{1,9})/g)];
  return {
    isBefore: cursor.startsWith('before.'),
    offsets: new Map(pairs.map(([, name = '', offset]) => [name, Number(offset)])),
  };
}

/** What one cluster is asked, beside the filters. */
export function findingsPageQuery(
  cursor: string | undefined,
  cluster: string,
  size = DEFAULT_PAGE_SIZE,
): { offset: number; limit: number } {
  const { isBefore, offsets } = readCursor(cursor);
  return { offset: Math.max(0, (offsets.get(cluster) ?? 0) - (isBefore ? size : 0)), limit: size };
}

/** The worst kind first, as in one cluster. Within a kind they go by cluster, and then in that cluster's order. */
export function mergeFindings(
  parts: Part<FindingsPage>[],
  cursor: string | undefined,
  size = DEFAULT_PAGE_SIZE,
): MergedPage<FindingView> {
  const { isBefore, offsets } = readCursor(cursor);
  const found = parts
    .flatMap(({ cluster, reply }) => {
      const end = isBefore ? Math.min(size, offsets.get(cluster.name) ?? 0) : size;
      return reply.items.slice(0, end).map((finding) => ({ ...finding, cluster }));
    })
    .sort(
      (a, b) =>
        FINDING_CODES.indexOf(a.code) - FINDING_CODES.indexOf(b.code) || compareText(a.cluster.name, b.cluster.name),
    );
  const items = isBefore ? found.slice(-size) : found.slice(0, size);

  const [starts, ends] = [new Map(offsets), new Map(offsets)];
  for (const { cluster, reply } of parts) {
    const at = Math.min(reply.total, offsets.get(cluster.name) ?? 0);
    const shown = items.filter((item) => item.cluster.name === cluster.name).length;
    const start = isBefore ? Math.max(0, at - shown) : at;
    starts.set(cluster.name, start);
    ends.set(cluster.name, start + shown);
  }
  const offset = sum(parts.map(({ cluster }) => starts.get(cluster.name) ?? 0));
  const total = sum(parts.map(({ reply }) => reply.total));
  const write = (side: string, each: Map<string, number>): string =>
    [side, ...[...each].map((pair) => pair.join('_'))].join('.');
  const back = offset > size ? write('before', starts) : '';
  return {
    items,
    offset,
    total,
    previous: offset > 0 ? back : undefined,
    next: offset + items.length < total ? write('from', ends) : undefined,
  };
}
