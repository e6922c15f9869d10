import clsx from 'clsx';
import { ArrowDown, ArrowUp, ChartColumn } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import { controlPlanePage } from '@/lib/paths';
import type { UsageRow, UsageTotals } from '@/lib/usage/api';
import { Bar } from '../ui/bar';
import { Button } from '../ui/button';
import { Shortened } from '../ui/identifier';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { Amount } from './amount';
import { DEFAULT_SORT, figureOf, FIGURES, type Figure, type UsageView } from './figures';

export const GROUPINGS = {
  controlPlane: { tab: 'Control planes', column: 'Control plane' },
  tenant: { tab: 'Tenants', column: 'Tenant' },
  costCentre: { tab: 'Cost centres', column: 'Cost centre' },
};

export const groupingOf = ({ groupBy }: UsageView): keyof typeof GROUPINGS =>
  groupBy === 'tenant' || groupBy === 'costCentre' ? groupBy : 'controlPlane';

const CELL = 'px-2 first:pl-4';

interface Props {
  rows: UsageRow[];
  totals: UsageTotals;
  view: UsageView;
  onChange(changes: UsageView): void;
}

/** On a narrow screen only the figure that it ranks by has a column. */
export function Ranking({ rows, totals, view, onChange }: Props): ReactNode {
  const { sort = DEFAULT_SORT } = view;
  const ranked = figureOf(view);
  const hides = (figure: Figure): string | false => figure !== ranked && 'max-lg:hidden';
  // A new ranking waits while the pointer is over the rows.
  const [held, hold] = useState<{ rows: UsageRow[]; view: string }>();
  const shown = held?.view === JSON.stringify(view) ? held.rows : rows;

  function heading(field: string, title: string, className: string): ReactNode {
    const direction = sort === field ? 'ascending' : sort === `-${field}` ? 'descending' : undefined;
    const Arrow = direction === 'ascending' ? ArrowUp : ArrowDown;
    const [first, second] = field === 'name' ? [field, `-${field}`] : [`-${field}`, field];
    return (
      <th key={field} scope="col" aria-sort={direction} className={clsx(CELL, 'font-medium', className)}>
        <button
          type="button"
          onClick={() => onChange({ sort: sort === first ? second : first })}
          className="inline-flex h-6 items-center gap-1 rounded hover:text-ink"
        >
          {title} {direction && <Arrow aria-hidden className="size-3" />}
        </button>
      </th>
    );
  }

  return (
    <table className="w-full table-fixed">
      <thead>
        <tr className="h-9 text-xs text-muted">
          {heading('name', GROUPINGS[groupingOf(view)].column, 'text-left')}
          <th scope="col" className={clsx(CELL, 'w-36 text-left font-medium max-xl:hidden 2xl:w-64')}>
            Share
          </th>
          {FIGURES.map((figure) => heading(figure.field, figure.title, clsx('w-26 text-right', hides(figure))))}
          <th scope="col" className={clsx(CELL, 'w-24 text-right font-medium max-sm:hidden lg:max-xl:hidden')}>
            {ranked.isSize ? 'Measured' : 'Counted'}
          </th>
          <th scope="col" className="w-11">
            <span className="sr-only">Chart</span>
          </th>
        </tr>
      </thead>
      <tbody
        onPointerEnter={({ pointerType }) => pointerType === 'mouse' && hold({ rows, view: JSON.stringify(view) })}
        onPointerLeave={() => hold(undefined)}
      >
        {shown.map((row, index) => {
          const at = ranked.isSize ? row.measuredAt : row.countedAt;
          const closer = closerView(row, view);
          return (
            <tr key={index} className="h-12 border-t hover:bg-raised/60">
              <td className={CELL}>
                <Subject row={row} view={view} />
              </td>
              <td className={clsx(CELL, 'max-xl:hidden')}>
                <Bar
                  parts={[[row[ranked.field] ?? 0, 'bg-accent/70']]}
                  of={totals[ranked.field] ?? 0}
                  className="h-1.5"
                />
                <span className="sr-only">{shareOf(row[ranked.field], totals[ranked.field])}</span>
              </td>
              {FIGURES.map((figure) => (
                <td key={figure.field} className={clsx(CELL, 'text-right tabular-nums', hides(figure))}>
                  <Amount of={row} figure={figure} />
                </td>
              ))}
              <td className={clsx(CELL, 'text-right text-muted max-sm:hidden lg:max-xl:hidden')}>
                {at && <RelativeTime at={at} />}
              </td>
              <td>
                {closer && (
                  <Button tone="quiet" aria-label={`Show only ${row.name}`} onClick={() => onChange(closer)}>
                    <ChartColumn />
                  </Button>
                )}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

const shareOf = (part: number | null, whole: number | null): string =>
  part === null || !whole ? '' : `${Math.round((100 * part) / whole)}%`;

/** The view of this row alone, with what it is made of. */
function closerView({ namespace, name }: UsageRow, view: UsageView): UsageView | undefined {
  if (!name) return undefined;
  return {
    controlPlane: { namespace, name },
    tenant: { namespace, groupBy: undefined },
    costCentre: { costCentre: name, groupBy: 'tenant' },
  }[groupingOf(view)];
}

function Subject({ row, view }: { row: UsageRow; view: UsageView }): ReactNode {
  const grouping = groupingOf(view);
  const isOne = grouping === 'controlPlane';
  const nameless = { controlPlane: 'Other deleted control planes', tenant: 'No tenant', costCentre: 'No cost centre' };
  const below = isOne ? row.namespace : plural(row.controlPlanes, 'control plane');

  function name(): ReactNode {
    if (!row.name) return <span className="truncate text-muted">{nameless[grouping]}</span>;
    if (grouping === 'costCentre')
      return (
        <span title={row.name} className="truncate font-medium">
          {row.name}
        </span>
      );
    if (!isOne || row.deleted) return <Shortened value={row.name} />;
    return (
      <Link
        href={controlPlanePage(row)}
        prefetch={false}
        className="flex min-w-0 rounded font-medium hover:text-accent"
      >
        <Shortened value={row.name} />
      </Link>
    );
  }

  return (
    <>
      <div className="flex items-center gap-2">
        {name()}
        {row.deleted && row.name && (
          <span className="shrink-0">
            <Tag>{isOne ? 'Gone' : 'Deleted'}</Tag>
          </span>
        )}
      </div>
      <p className="truncate text-xs text-muted">
        <span className={clsx(isOne && 'font-mono')}>{below}</span>
        {grouping !== 'costCentre' && row.costCentre && ` · ${row.costCentre}`}
      </p>
    </>
  );
}
