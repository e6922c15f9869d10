export const SORT_FIELDS = ['namespace', 'name', 'status', 'class', 'age', 'snapshot'] as const;
export type SortField = (typeof SORT_FIELDS)[number];

export const DEFAULT_PAGE_SIZE = 50;
export const MAX_PAGE_SIZE = 1000;
/** A job's rows and their results are one record, and a move fetches them as one page. */
export const MAX_BULK_ROWS = MAX_PAGE_SIZE;
/** How many similar types are offered when `holds` finds nothing. */
export const TYPES_OFFERED = 5;

/** The filters whose values come from the fleet itself, so that the server can count them. */
export const COUNTED_FILTERS = ['namespace', 'organisation', 'class', 'label', 'createdBy', 'holds'] as const;
export type CountedFilter = (typeof COUNTED_FILTERS)[number];

/** The namespaces in which a user may list control planes. */
export type Visibility = 'all' | ReadonlySet<string>;

export function isVisible(visibility: Visibility, namespace = ''): boolean {
  return visibility === 'all' || visibility.has(namespace);
}

export function isEmpty(visibility: Visibility): boolean {
  return visibility !== 'all' && visibility.size === 0;
}
