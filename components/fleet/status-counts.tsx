import type { ReactNode } from 'react';
import type { Health } from '@/lib/fleet/api';
import type { Status } from '@/lib/fleet/status';
import { countOrMore, sum } from '@/lib/numbers';
import { StatusBadge } from '../ui/status';
import type { FleetView } from './view';

const SHOWN_ORDER: Status[] = ['ready', 'pending', 'failing', 'deleting'];

interface Props {
  counts: Health | undefined;
  /** A cluster is missing from the counts. */
  isPartial?: boolean;
  status: string | undefined;
  onChange(changes: FleetView): void;
}

export function StatusCounts({ counts, isPartial, status, onChange }: Props): ReactNode {
  return (
    <div role="group" aria-label="Filter by status" className="contents">
      {[undefined, ...SHOWN_ORDER].map((each) => (
        <button
          key={each ?? 'all'}
          type="button"
          aria-pressed={each === status}
          onClick={() => onChange({ status: each === status ? undefined : each })}
          className="flex items-baseline gap-2 rounded-md px-2.5 py-1.5 text-muted hover:bg-raised hover:text-ink aria-pressed:bg-raised aria-pressed:text-ink aria-pressed:inset-ring aria-pressed:inset-ring-edge"
        >
          {each ? <StatusBadge status={each} /> : <span className="font-medium">All</span>}{' '}
          <span className="tabular-nums">
            {counts ? countOrMore(each ? counts[each] : sum(Object.values(counts)), isPartial) : '–'}
          </span>
        </button>
      ))}
    </div>
  );
}
