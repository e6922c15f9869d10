import { lazy, Suspense, useState, type ReactNode } from 'react';
import { useCall } from '../api/client';
import type { Selection } from './selection';

// The list's script has a budget.
const BulkJobCard = lazy(() => import('./bulk-job').then((module) => ({ default: module.BulkJobCard })));
const SelectionBar = lazy(() => import('./selection-bar').then((module) => ({ default: module.SelectionBar })));

interface Props {
  selection: Selection;
  filter: Record<string, string>;
  /** How many the filter matches. */
  total: number;
}

/** What can be done to the selected rows, and the job that does it. An unfinished one is found again after a reload. */
export function BulkChanges(props: Props): ReactNode {
  const { chosen, dropped } = props.selection;
  const [started, setStarted] = useState<string | null>();
  const [latest] = useCall('GET /bulk-changes', { query: { limit: 1 } }, { gcTime: 0 }).data?.items ?? [];
  const id = started === undefined && latest?.phase !== 'Finished' ? latest?.id : started;
  return (
    <>
      <Suspense>{id && <BulkJobCard key={id} id={id} onDismiss={() => setStarted(null)} />}</Suspense>
      <Suspense>{chosen.size + dropped > 0 && <SelectionBar {...props} onStarted={setStarted} />}</Suspense>
    </>
  );
}
