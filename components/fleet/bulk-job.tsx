import clsx from 'clsx';
import { useState, type ReactNode } from 'react';
import type { BulkAction, BulkRow } from '@/lib/bulk/api';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { call, useCall } from '../api/client';
import { loadStored, saveStored } from '../api/storage';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';

const LEFT_OUT = 'planedeck.bulk-left-out';

/** A job gets only the rows that its preview would change. The tab keeps the rest, so that the result covers them too. */
export function keepLeftOut(jobId: string, previewed: BulkRow[]): void {
  saveStored('sessionStorage', LEFT_OUT, { [jobId]: previewed.filter(({ outcome }) => outcome !== 'pending') });
}

export function BulkJobCard({ id, onDismiss }: { id: string; onDismiss(): void }): ReactNode {
  const params = { id };
  const [leftOut = []] = useState(() => loadStored<Record<string, BulkRow[]>>('sessionStorage', LEFT_OUT)?.[id]);
  const query = useCall(
    'GET /bulk-changes/{id}',
    { params },
    { refetchInterval: ({ state }) => state.data?.phase === 'Running' && 500 },
  );
  const act = useAction({
    mutationFn: (verb: 'resume' | 'abandon') => call(`POST /bulk-changes/{id}/${verb}`, { params }),
    onSuccess: () => query.refetch(),
  });
  const error = act.error ?? query.error;
  if (!query.data) return error && <Callout tone="bad">{error.message}</Callout>;
  const { action, phase, items } = query.data;
  const rows = [...items, ...leftOut];
  const those = (outcome: BulkRow['outcome']): string => count(rows.filter((row) => row.outcome === outcome).length);
  return (
    <Card
      title={`${VERBS[action.type]} ${plural(items.length, 'control plane')}`}
      action={
        phase === 'Running' ? (
          <Button disabled={act.isPending} onClick={() => act.mutate('abandon')}>
            Cancel the rest
          </Button>
        ) : (
          <Button onClick={onDismiss}>Dismiss</Button>
        )
      }
    >
      <p role="status">
        {phase}: {those('done')} done, {those('refused')} refused, {those('unchanged')} left as they are
        {phase !== 'Finished' && `, ${those('pending')} waiting`}.
        {leftOut.length > 0 && ` That includes ${count(leftOut.length)} that the preview left out of the job.`}
      </p>
      {phase === 'Interrupted' && (
        <Callout
          tone="warn"
          action={
            <div className="flex gap-2">
              <Button disabled={act.isPending} onClick={() => act.mutate('abandon')}>
                Abandon
              </Button>
              <Button disabled={act.isPending} onClick={() => act.mutate('resume')}>
                Resume
              </Button>
            </div>
          }
        >
          {query.data.error} Resuming changes the rows that are waiting. Abandoning leaves them as they are, and undoes
          nothing.
        </Callout>
      )}
      {error && <Callout tone="bad">{error.message}</Callout>}
      <BulkRows rows={rows} pending="Waiting" />
    </Card>
  );
}

export const VERBS: Record<BulkAction['type'], string> = {
  label: 'Label',
  extend: 'Extend',
  schedule: 'Back up',
  protect: 'Protect',
  unprotect: 'Unprotect',
  delete: 'Delete',
};

type Row = BulkRow & { destroys?: boolean };

const rankOf = ({ destroys, outcome }: Row): number =>
  destroys ? 0 : ['refused', 'pending', 'done', 'unchanged'].indexOf(outcome) + 1;

/** What most needs reading comes first. `pending` is the word for a row that has yet to be changed. */
export function BulkRows({ rows, pending }: { rows: Row[]; pending: string }): ReactNode {
  const words = { pending, done: 'Done', unchanged: 'Left as it is', refused: 'Refused' };
  return (
    <ul aria-label="Rows" tabIndex={0} className="max-h-64 divide-y overflow-y-auto rounded-md border">
      {rows
        .toSorted((a, b) => rankOf(a) - rankOf(b))
        .map((row) => (
          <li key={keyOf(row)} className="grid grid-cols-[minmax(0,1fr)_auto] gap-x-3 px-3 py-1.5">
            <code className="wrap-anywhere">{keyOf(row)}</code>
            <span
              className={clsx(
                row.destroys ? 'font-medium text-bad' : row.outcome === 'refused' ? 'text-warn' : 'text-muted',
              )}
            >
              {row.destroys ? 'Its data will be erased' : words[row.outcome]}
            </span>
            {row.reason && <span className="col-span-2 text-xs wrap-anywhere text-muted">{row.reason}</span>}
          </li>
        ))}
    </ul>
  );
}
