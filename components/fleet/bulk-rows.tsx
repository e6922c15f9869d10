import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { BulkAction, BulkRow } from '@/lib/bulk/api';
import { keyOf } from '@/lib/kube/object';

export const VERBS: Record<BulkAction['type'], string> = {
  label: 'Label',
  extend: 'Extend',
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
