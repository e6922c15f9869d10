import type { ReactNode } from 'react';
import type { FleetSummary } from '@/lib/fleet/api';
import { GROWTH_DAYS } from '@/lib/fleet/summary';
import { count } from '@/lib/numbers';

const dayName = (day = ''): string =>
  new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

export function Growth({ points }: { points: FleetSummary['growth'] }): ReactNode {
  const [first, last] = [points[0], points.at(-1)];
  const most = last?.total || 1;
  return (
    <>
      <p className="text-muted">
        <span className="text-2xl font-semibold text-ink tabular-nums">+{count(most - (first?.total ?? 0))}</span> in{' '}
        {GROWTH_DAYS} days, not counting any that have been deleted
      </p>
      <div aria-hidden className="grid gap-1">
        <div className="flex h-16 items-end gap-0.5">
          {points.map(({ day, total }) => (
            <div
              key={day}
              title={`${dayName(day)}: ${count(total)}`}
              style={{ height: `${(100 * total) / most}%` }}
              className="min-h-px flex-1 rounded-t-xs bg-accent/70 hover:bg-accent"
            />
          ))}
        </div>
        <p className="flex justify-between text-xs text-muted">
          <span>{dayName(first?.day)}</span>
          <span>{dayName(last?.day)}</span>
        </p>
      </div>
    </>
  );
}
