import { count } from '@/lib/numbers';
import { formatSize } from '@/lib/snapshots/size';
import type { SortField, UsageQuery } from '@/lib/usage/api';
import type { UrlState } from '../ui/use-url-state';

export type UsageView = UrlState<keyof UsageQuery>;

export interface Figure {
  field: Exclude<SortField, 'name'>;
  title: string;
  /** It is a size at one time, and not a sum over days. */
  isSize?: boolean;
  format(value: number): string;
}

const formatHours = (hours: number): string =>
  hours > 0 && hours < 0.1 ? '< 0.1' : count(hours < 100 ? Number(hours.toFixed(1)) : Math.round(hours));

const SIZE: Figure = { field: 'bytes', title: 'Size', isSize: true, format: formatSize };

export const FIGURES: Figure[] = [
  SIZE,
  { field: 'objects', title: 'Objects', isSize: true, format: count },
  { field: 'requests', title: 'Requests', format: count },
  { field: 'errors', title: 'Errors', format: count },
  { field: 'hours', title: 'Hours', format: formatHours },
];

/** Counts are stored about this often, and no notice tells of them. */
export const REFRESH_MS = 10_000;

export const DEFAULT_SORT = '-bytes';

/** The figure that a view ranks by, and that its chart shows. */
export const figureOf = ({ sort = DEFAULT_SORT }: UsageView): Figure =>
  FIGURES.find(({ field }) => field === sort.replace('-', '')) ?? SIZE;
