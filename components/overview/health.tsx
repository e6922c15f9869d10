import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Status } from '@/lib/fleet/status';
import { count } from '@/lib/numbers';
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
      <div className="grid grid-cols-2 gap-2 sm:grid-cols-4">
        {SHOWN.map((status) => (
          <Link
            key={status}
            href={`/control-planes?status=${status}`}
            className="grid gap-0.5 rounded-md border px-3 py-2 hover:bg-raised"
          >
            <StatusBadge status={status} /> <span className="text-base tabular-nums">{count(counts[status])}</span>
          </Link>
        ))}
      </div>
    </>
  );
}
