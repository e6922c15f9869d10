import clsx from 'clsx';
import type { ReactNode } from 'react';

interface Props {
  title?: string;
  action?: ReactNode;
  /** For a table or list that runs to the edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, action, flush, children }: Props): ReactNode {
  return (
    <section aria-label={title} className="min-w-0 rounded-lg border bg-surface">
      {title && (
        <div className="flex min-h-11 flex-wrap items-center justify-between gap-2 border-b py-1.5 pr-1.5 pl-4">
          <h2 className="font-semibold wrap-anywhere">{title}</h2>
          {action}
        </div>
      )}
      <div className={clsx(!flush && 'grid grid-cols-1 gap-4 p-4')}>{children}</div>
    </section>
  );
}

export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-[6rem_minmax(0,1fr)] items-baseline gap-x-3 gap-y-2">
      {Object.entries(facts).map(([term, value]) => (
        <div key={term} className="contents">
          <dt className="text-muted">{term}</dt>
          <dd className="wrap-anywhere">{value ?? <span className="text-muted">None</span>}</dd>
        </div>
      ))}
    </dl>
  );
}
