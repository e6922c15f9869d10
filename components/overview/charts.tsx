import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Breakdown } from '@/lib/fleet/api';
import type { Status } from '@/lib/fleet/status';
import { count } from '@/lib/numbers';
import { Shortened } from '../ui/identifier';
import { StatusBadge } from '../ui/status';

const FILLS: Record<Status, string> = { ready: 'bg-good', pending: 'bg-warn', failing: 'bg-bad', deleting: 'bg-muted' };
const SHOWN = Object.keys(FILLS) as Status[];

export function Health({ total, counts }: { total: number; counts: Record<Status, number> }): ReactNode {
  return (
    <>
      <p className="text-muted">
        <span className="text-2xl font-semibold text-ink tabular-nums">{count(counts.ready)}</span> of {count(total)}{' '}
        ready
      </p>
      <div aria-hidden className="flex h-2 gap-0.5 overflow-hidden rounded-full">
        {SHOWN.filter((status) => counts[status] > 0).map((status) => (
          <div key={status} style={{ flexGrow: counts[status] }} className={`min-w-1 ${FILLS[status]}`} />
        ))}
      </div>
      <div className="-mx-2 grid grid-cols-2 gap-x-4">
        {SHOWN.map((status) => (
          <Link
            key={status}
            href={`/control-planes?status=${status}`}
            className="flex items-baseline justify-between gap-2 rounded-md px-2 py-1.5 hover:bg-raised"
          >
            <StatusBadge status={status} /> <span className="tabular-nums">{count(counts[status])}</span>
          </Link>
        ))}
      </div>
    </>
  );
}

interface SharesProps {
  breakdown: Breakdown;
  /** What to call those that have no name. */
  none: string;
  linkTo(name: string): string;
}

export function Shares({ breakdown: { items, groups }, none, linkTo }: SharesProps): ReactNode {
  const most = items[0]?.total ?? 1;
  return (
    <>
      <ul className="grid grid-cols-[minmax(0,3fr)_minmax(0,2fr)_auto] items-center gap-x-3 gap-y-2">
        {items.map(({ name, total, ready }) => (
          <li key={name} className="col-span-3 grid grid-cols-subgrid items-center">
            {name ? (
              <Link href={linkTo(name)} prefetch={false} className="flex min-w-0 rounded font-mono hover:text-accent">
                <Shortened value={name} />
              </Link>
            ) : (
              <span className="text-muted">{none}</span>
            )}
            <div aria-hidden style={{ width: `${(100 * total) / most}%` }} className="h-2 min-w-1 rounded-full bg-edge">
              <div style={{ width: `${(100 * ready) / total}%` }} className="h-full rounded-full bg-accent/70" />
            </div>
            <span className="text-right text-xs text-muted tabular-nums">
              {count(ready)} of <span className="text-ink">{count(total)}</span> ready
            </span>
          </li>
        ))}
      </ul>
      {groups > items.length && (
        <p className="text-xs text-muted">
          The largest {items.length} of {count(groups)}.
        </p>
      )}
    </>
  );
}
