import type { Status } from './row';

export const SORT_FIELDS = ['namespace', 'name', 'status', 'class', 'age'] as const;
export type SortField = (typeof SORT_FIELDS)[number];
export type Sort = SortField | `-${SortField}`;

export const DEFAULT_PAGE_SIZE = 50;
export const MAX_PAGE_SIZE = 1000;

export interface FleetQuery {
  namespace?: string;
  q?: string;
  status?: Status | 'not-ready';
  class?: string;
  label?: string;
  sort?: Sort;
  limit?: number;
  cursor?: string;
}

/** The namespaces in which a user may list control planes. */
export type Visibility = 'all' | ReadonlySet<string>;

export function isVisible(visibility: Visibility, namespace = ''): boolean {
  return visibility === 'all' || visibility.has(namespace);
}

export function isEmpty(visibility: Visibility): boolean {
  return visibility !== 'all' && visibility.size === 0;
}
