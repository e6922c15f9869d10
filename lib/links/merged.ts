import type { Home } from './link';

/** One cluster's reply to the query that it was asked for a merged page. */
export interface Part<Reply> {
  cluster: Home;
  reply: Reply;
}

export interface MergedPage<Item> {
  items: (Item & { cluster: Home })[];
  /** Both count only the clusters that have answered. */
  offset: number;
  total: number;
  /** The cursors of the neighbouring pages, where there are any. The first page's is empty. */
  previous?: string;
  next?: string;
}

export function sumByKey<Counts extends Record<string, number>>(parts: Counts[]): Counts {
  const sums: Record<string, number> = {};
  for (const [key, value] of parts.flatMap((part) => Object.entries(part))) sums[key] = (sums[key] ?? 0) + value;
  return sums as Counts;
}
