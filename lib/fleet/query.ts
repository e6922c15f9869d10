import type { Status } from './status';

export const SORT_FIELDS = ['namespace', 'name', 'status', 'class', 'age'] as const;
export type SortField = (typeof SORT_FIELDS)[number];
export type Sort = SortField | `-${SortField}`;

export const DEFAULT_PAGE_SIZE = 50;
export const MAX_PAGE_SIZE = 1000;
/** A job's rows and their results are one record, and a move fetches them as one page. */
export const MAX_BULK_ROWS = MAX_PAGE_SIZE;

export interface FleetQuery {
  namespace?: string;
  q?: string;
  status?: Status | 'not-ready';
  class?: string;
  label?: string;
  /** A tenant and all its projects. */
  organisation?: string;
  createdBy?: string;
  /** In seconds. `never` is for those without an expiry. */
  expiresWithin?: number | 'never';
  /** In seconds since its last use, or else its creation. */
  idleFor?: number;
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
