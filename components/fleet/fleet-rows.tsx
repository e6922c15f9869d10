import clsx from 'clsx';
import { ArrowDown, ArrowUp, ShieldCheck } from 'lucide-react';
import Link from 'next/link';
import { memo, use, useDeferredValue, useState, type ReactNode } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import type { SortField } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { explainReason } from '@/lib/operator/explain';
import { controlPlanePage } from '@/lib/paths';
import { Checkbox } from '../ui/field';
import { Identifier, Shortened } from '../ui/identifier';
import { Badge, StatusBadge } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { FindingsLink } from './findings-link';
import { SelectionContext } from './selection';

const CELL = 'px-2 first:pl-4 last:pr-4';
/** About a screenful. A change shows in these at once, and in the rest a moment later, unless another key comes first. */
const FIRST_ROWS = 18;

const COLUMNS: { title: string; sort?: SortField; className: string; cell(row: FleetRow): ReactNode }[] = [
  { title: 'Name', sort: 'name', className: '', cell: (row) => <NameCell row={row} /> },
  {
    title: 'Namespace',
    sort: 'namespace',
    className: 'w-[17%] max-sm:hidden',
    cell: (row) => row.namespace && <Identifier value={row.namespace} />,
  },
  { title: 'Status', sort: 'status', className: 'w-32 sm:w-40 2xl:w-56', cell: (row) => <StatusCell row={row} /> },
  { title: 'Class', sort: 'class', className: 'w-28 truncate max-lg:hidden', cell: (row) => row.className },
  {
    title: 'Cluster path',
    className: 'w-[18%] text-muted max-xl:hidden',
    cell: (row) => <Identifier value={row.clusterPath} />,
  },
  {
    title: 'Created',
    sort: 'age',
    className: 'w-24 text-muted max-sm:hidden',
    cell: (row) => <RelativeTime at={row.createdAt} />,
  },
  { title: 'Expires', className: 'w-28 truncate text-muted max-md:hidden', cell: (row) => <ExpiryCell row={row} /> },
];

interface Props {
  rows: FleetRow[];
  /** Changes when the user asks for another list, which is then shown at once. */
  listKey: string;
  sort: string | undefined;
  onSort(sort: string): void;
}

export function FleetRows({ rows, listKey, sort = 'namespace', onSort }: Props): ReactNode {
  return (
    <table className="w-full table-fixed">
      <thead>
        <tr className="h-9 text-left text-xs text-muted">
          <SelectCell as="th" rows={rows} label="Select this page" />
          {COLUMNS.map(({ title, sort: field, className }) => {
            const direction = sort === field ? 'ascending' : sort === `-${field}` ? 'descending' : undefined;
            const Arrow = direction === 'ascending' ? ArrowUp : ArrowDown;
            return (
              <th key={title} scope="col" aria-sort={direction} className={clsx(CELL, 'font-medium', className)}>
                {field ? (
                  <button
                    type="button"
                    onClick={() => onSort(sort === field ? `-${field}` : field)}
                    className="flex h-6 items-center gap-1 rounded hover:text-ink"
                  >
                    {title} {direction && <Arrow aria-hidden className="size-3" />}
                  </button>
                ) : (
                  title
                )}
              </th>
            );
          })}
        </tr>
      </thead>
      <Body rows={rows} listKey={listKey} />
    </table>
  );
}

/** Under the pointer or the focus, rows keep their places and only their contents change. */
function Body({ rows, listKey }: Pick<Props, 'rows' | 'listKey'>): ReactNode {
  const [held, setHeld] = useState<{ listKey: string; rows: FleetRow[] }>();
  const current = new Map(rows.map((row) => [keyOf(row), row]));
  const places = held?.listKey === listKey ? held.rows : rows;
  const placed = new Set(places.map(keyOf));
  const shown = [...places, ...rows.filter((row) => !placed.has(keyOf(row)))];
  const hold = (): void => setHeld({ listKey, rows: shown });

  return (
    <tbody
      onPointerEnter={hold}
      onFocus={hold}
      onPointerLeave={({ currentTarget }) => currentTarget.matches(':has(:focus-visible)') || setHeld(undefined)}
      onBlur={({ currentTarget, relatedTarget }) => {
        // When it is the window that lost the focus, the active element stays.
        const keepsFocus = currentTarget.contains(relatedTarget ?? document.activeElement);
        if (!keepsFocus && !currentTarget.matches(':hover')) setHeld(undefined);
      }}
    >
      <Lines
        lines={shown.map((place) => ({ row: current.get(keyOf(place)) ?? place, isGone: !current.has(keyOf(place)) }))}
      />
    </tbody>
  );
}

interface Line {
  row: FleetRow;
  isGone: boolean;
}

/** Keyed by position: rewriting a row's text costs far less than building the row again. */
function Lines({ lines }: { lines: Line[] }): ReactNode {
  const lagging = useDeferredValue(lines, []);
  return lines.map((line, index) => {
    const drawn = index < FIRST_ROWS ? line : lagging[index];
    return drawn && <Row key={index} {...drawn} />;
  });
}

/** A refetch keeps the rows that have not changed, so a keystroke or a notice draws only those that have. */
const Row = memo(function Row({ row, isGone }: Line): ReactNode {
  return (
    <tr inert={isGone} className={clsx('h-10 border-t hover:bg-raised/60', isGone && 'opacity-40')}>
      <SelectCell as="td" rows={[row]} label={`Select ${keyOf(row)}`} />
      {COLUMNS.map(({ title, className, cell }) => (
        <td key={title} className={clsx(CELL, className)}>
          {cell(row)}
        </td>
      ))}
    </tr>
  );
});

function SelectCell({ as: Cell, rows, label }: { as: 'th' | 'td'; rows: FleetRow[]; label: string }): ReactNode {
  const selection = use(SelectionContext);
  return (
    selection && (
      <Cell className="w-9 pl-4">
        <Checkbox aria-label={label} value={rows.every(selection.has)} onChange={(isOn) => selection.set(rows, isOn)} />
      </Cell>
    )
  );
}

function NameCell({ row }: { row: FleetRow }): ReactNode {
  return (
    <div className="flex items-start gap-x-1 *:max-w-full *:min-w-0 max-sm:flex-col max-sm:py-2 sm:items-center">
      <Identifier value={row.name}>
        <Link
          href={controlPlanePage(row)}
          prefetch={false}
          className="flex min-w-0 rounded font-medium hover:text-accent"
        >
          <Shortened value={row.name} />
        </Link>
      </Identifier>
      <p className="truncate font-mono text-xs text-muted sm:hidden">{row.namespace}</p>
      <FindingsLink row={row} />
    </div>
  );
}

function ExpiryCell({ row }: { row: FleetRow }): ReactNode {
  if (row.protected) return <Badge Icon={ShieldCheck} word="Protected" colour="text-accent" />;
  return row.expiresAt && <RelativeTime at={row.expiresAt} />;
}

function StatusCell({ row: { status, reason } }: { row: FleetRow }): ReactNode {
  return (
    <div className="flex items-baseline gap-x-2 max-2xl:flex-col" title={explainReason(reason)?.meaning}>
      <StatusBadge status={status} />
      {(status === 'pending' || status === 'failing') && (
        <span className="max-w-full truncate text-xs text-muted">{reason}</span>
      )}
    </div>
  );
}
