import type { FleetRow, Health } from '@/lib/fleet/api';
import { COUNTED_FILTERS } from '@/lib/fleet/query';
import { filterOf, type Filter, type KnownValue, type Term } from '@/lib/fleet/search';
import type { Status } from '@/lib/fleet/status';
import { countValues, VALUES_OF } from '@/lib/fleet/values';
import { count, sum } from '@/lib/numbers';
import { useCall } from '../api/client';

/** What the page already knows of its list. */
export interface Listed {
  counts?: Health;
  /** The rows in view, in a list of several clusters. Only this cluster is asked for values, so these add the others'. */
  mergedRows?: FleetRow[];
}

function countOf(status: string, counts: Health): number {
  return status === 'not-ready' ? sum(Object.values(counts)) - counts.ready : counts[status as Status];
}

/** The values to suggest for the term that is being typed, and a line to show below them. */
export function useFieldValues(
  term: Term | undefined,
  filter: Filter,
  { counts, mergedRows }: Listed,
): { values?: KnownValue[]; note?: string } {
  const field = term?.field;
  const counted = COUNTED_FILTERS.find((key) => key === field?.key);
  // A count is of the rows that choosing its value would leave. A label is added, and any other value replaces one.
  const others = filterOf(counted && counted !== 'label' ? { ...filter, [counted]: undefined } : filter);
  const scope = new URLSearchParams({ ...others, field: counted ?? '' }).toString();
  const { data, error, isPlaceholderData } = useCall(
    'GET /filter-values',
    counted ? { query: new URLSearchParams({ ...others, field: counted, containing: term?.value ?? '' }) } : null,
    {
      // The last reply stays up from key to key, but never for another field.
      placeholderData: (last, query) => (String(query?.queryKey[1]).includes(`?${scope}`) ? last : undefined),
      gcTime: 0,
    },
  );
  if (!field) return {};

  const advice = `Type a value, such as ${field.example}, and press Enter.`;
  if (!counted) {
    const isCounted = field.key === 'status' && counts;
    const values = field.choices?.map((value) => ({ value, count: isCounted ? countOf(value, counts) : undefined }));
    return { values, note: field.show && `${field.hint} any length of time, such as 90m, 12h or 30d.` };
  }
  if (error) return { note: `Nothing can be suggested. ${error.message}` };
  if (!data) return { note: advice };
  const more = isPlaceholderData ? 0 : data.total - data.items.length;
  if (!mergedRows) {
    const note = more > 0 ? `Keep typing to find ${count(more)} more.` : undefined;
    return { values: data.items, note: data.total > 0 ? note : advice };
  }
  const inView =
    counted === 'holds' || counted === 'organisation'
      ? []
      : countValues(mergedRows, VALUES_OF[counted], term.value).items;
  return {
    values: [...new Set([...data.items, ...inView].map(({ value }) => value))].map((value) => ({ value })),
    note: 'Other clusters may have more values, which you can type.',
  };
}
