import clsx from 'clsx';
import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import type { UsageDay } from '@/lib/usage/api';
import type { Figure } from './figures';

export const dayName = (day = ''): string =>
  new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

function describe(day: UsageDay, { field, isSize, format }: Figure): string {
  const value = day[field];
  if (value === null) return isSize ? 'not measured' : 'not recorded';
  const rest =
    isSize && day.unmeasured > 0 ? `, with ${plural(day.unmeasured, 'control plane')} not measured in full` : '';
  return (field === 'bytes' ? format(value) : `${format(value)} ${value === 1 ? field.slice(0, -1) : field}`) + rest;
}

/** A bar for each day. The pointer or the arrow keys pick the day whose figure is written out. */
export function Chart({ days, figure }: { days: UsageDay[]; figure: Figure }): ReactNode {
  const last = days.length - 1;
  const [picked, pick] = useState(last);
  const shown = days[picked];
  const most = Math.max(0, ...days.map((day) => day[figure.field] ?? 0));

  function move(event: KeyboardEvent): void {
    const [back, on] = [picked - 1, picked + 1];
    const to = { ArrowLeft: back, ArrowDown: back, ArrowRight: on, ArrowUp: on, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    pick(Math.min(last, Math.max(0, to)));
  }

  if (!shown) return null;
  const [when, what] = [picked === last ? 'Today' : dayName(shown.day), describe(shown, figure)];
  return (
    <div className="grid grid-cols-1 gap-1.5 p-4">
      <div className="flex items-baseline justify-between gap-3 text-muted tabular-nums">
        <p title={what} className="truncate">
          <span className="font-medium text-ink">{when}:</span> {what}
        </p>
        {most > 0 && <p className="shrink-0 text-xs">Highest: {figure.format(most)}</p>}
      </div>
      <div
        role="slider"
        tabIndex={0}
        aria-label={`${figure.title} by day`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={picked}
        aria-valuetext={`${when}: ${what}`}
        onKeyDown={move}
        onPointerLeave={({ pointerType }) => pointerType === 'mouse' && pick(last)}
        className="flex h-36 rounded-xs border-b outline-offset-2"
      >
        {days.map(({ day, [figure.field]: value }, index) => (
          <div
            key={day}
            onPointerEnter={() => pick(index)}
            className={clsx('flex flex-1 items-end rounded-t-xs px-px md:px-0.5', index === picked && 'bg-raised')}
          >
            {value === null ? (
              <div className="h-3 w-full rounded-t-xs border border-b-0 border-dashed border-edge" />
            ) : (
              <div
                style={{ height: `${(100 * value) / (most || 1)}%` }}
                className={clsx(
                  'w-full rounded-t-xs',
                  value > 0 && 'min-h-0.5',
                  index === picked ? 'bg-accent' : 'bg-accent/60',
                )}
              />
            )}
          </div>
        ))}
      </div>
      <p className="flex justify-between gap-3 text-xs text-muted">
        <span>{dayName(days[0]?.day)}</span>
        {days.some((day) => day[figure.field] === null) && <span>Dashed days are unknown.</span>}
        <span>{dayName(days[last]?.day)}, UTC</span>
      </p>
    </div>
  );
}
