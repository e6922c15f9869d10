import clsx from 'clsx';
import { ArrowDown, ArrowUp, Ellipsis } from 'lucide-react';
import { lazy, memo, Suspense, use, useDeferredValue, useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { Checkbox } from '../ui/field';
import { Popover } from '../ui/popover';
import type { Column, ListedRow } from './columns';
import { SelectionContext } from './selection';
import type { FleetView } from './view';

const loadMenu = (): Promise<typeof import('./row-menu')> => import('./row-menu');
const RowMenu = lazy(() => loadMenu().then((module) => ({ default: module.RowMenu })));

const MENU_ICON = <Ellipsis />;
const CELL = 'px-2 first:pl-4';
/** About a screenful. A change shows in these at once, and in the rest a moment later, unless another key comes first. */
const FIRST_ROWS = 18;

interface Props {
  rows: ListedRow[];
  columns: Column[];
  /** Changes when the user asks for another list, which is then shown at once. */
  listKey: string;
  sort: string | undefined;
  onChange(changes: FleetView): void;
}

/** A keystroke draws nothing here until its rows have arrived. */
export const FleetRows = memo(function FleetRows({
  rows,
  columns,
  listKey,
  sort = 'namespace',
  onChange,
}: Props): ReactNode {
  const sortedField = sort.replace(/^-/, '');
  const order = sort === sortedField ? 'ascending' : 'descending';
  return (
    <div className="relative overflow-x-auto">
      <table className="w-full table-fixed">
        <thead>
          <tr className="h-9 text-left text-xs text-muted">
            <SelectCell as="th" rows={rows} label="Select this page" />
            {columns.map(({ id, title, sort: field, width, hides }) => {
              const direction = field && sortedField === field ? order : undefined;
              const Arrow = direction === 'ascending' ? ArrowUp : ArrowDown;
              return (
                <th
                  key={title}
                  scope="col"
                  data-column={id}
                  aria-sort={direction}
                  className={clsx(CELL, 'font-medium', width, hides)}
                >
                  {field ? (
                    <button
                      type="button"
                      onClick={() => onChange({ sort: sort === field ? `-${field}` : field })}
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
            {!rows[0]?.cluster && (
              <th scope="col" className="w-11">
                <span className="sr-only">Actions</span>
              </th>
            )}
          </tr>
        </thead>
        <Body columns={columns} rows={rows} listKey={listKey} />
      </table>
    </div>
  );
});

/** Several clusters may each have a control plane of the same tenant and name. */
const idOf = (row: ListedRow): string => `${row.cluster?.name}:${keyOf(row)}`;

/** Under the pointer, the focus or an open menu, rows keep their places and only their contents change. */
function Body({ rows, columns, listKey }: Pick<Props, 'rows' | 'columns' | 'listKey'>): ReactNode {
  const [held, setHeld] = useState<{ listKey: string; rows: ListedRow[] }>();
  const current = new Map(rows.map((row) => [idOf(row), row]));
  const places = held?.listKey === listKey ? held.rows : rows;
  const placed = new Set(places.map(idOf));
  const shown = [...places, ...rows.filter((row) => !placed.has(idOf(row)))];
  const hold = (): void => {
    setHeld({ listKey, rows: shown });
    void loadMenu().catch(() => undefined);
  };
  const releaseUnless = (body: Element, selector: string): void => {
    if (!body.matches(`${selector}, :has(:popover-open)`)) setHeld(undefined);
  };

  return (
    <tbody
      onPointerEnter={hold}
      onFocus={hold}
      onPointerLeave={({ currentTarget }) => releaseUnless(currentTarget, ':has(:focus-visible)')}
      onToggle={({ currentTarget }) => releaseUnless(currentTarget, ':hover, :has(:focus-visible)')}
      onBlur={({ currentTarget, relatedTarget }) => {
        // When it is the window that lost the focus, the active element stays.
        const keepsFocus = currentTarget.contains(relatedTarget ?? document.activeElement);
        if (!keepsFocus) releaseUnless(currentTarget, ':hover');
      }}
    >
      <Lines
        columns={columns}
        lines={shown.map((place) => ({ row: current.get(idOf(place)) ?? place, isGone: !current.has(idOf(place)) }))}
      />
    </tbody>
  );
}

interface Line {
  row: ListedRow;
  isGone: boolean;
}

/** Keyed by position: rewriting a row's text costs far less than building the row again. */
function Lines({ lines, columns }: { lines: Line[]; columns: Column[] }): ReactNode {
  const lagging = useDeferredValue(lines, []);
  return lines.map((line, index) => {
    const drawn = index < FIRST_ROWS ? line : lagging[index];
    return drawn && <Row key={index} {...drawn} columns={columns} />;
  });
}

/** A refetch keeps the rows that have not changed, so a keystroke or a notice draws only those that have. */
const Row = memo(function Row({ row, isGone, columns }: Line & { columns: Column[] }): ReactNode {
  return (
    <tr inert={isGone} className={clsx('h-10 border-t hover:bg-raised/60', isGone && 'opacity-40')}>
      <SelectCell as="td" rows={[row]} label={`Select ${keyOf(row)}`} />
      {columns.map(({ title, hides, cell }) => (
        <td key={title} className={clsx(CELL, hides)}>
          {cell(row)}
        </td>
      ))}
      {!row.cluster && (
        <td>
          <Popover
            tone="quiet"
            aria-label={`Actions for ${keyOf(row)}`}
            panel={
              <Suspense>
                <RowMenu row={row} />
              </Suspense>
            }
          >
            {MENU_ICON}
          </Popover>
        </td>
      )}
    </tr>
  );
});

function SelectCell({ as: Cell, rows, label }: { as: 'th' | 'td'; rows: ListedRow[]; label: string }): ReactNode {
  const selection = use(SelectionContext);
  return (
    selection && (
      <Cell className="w-9 pl-4">
        <Checkbox
          aria-label={label}
          value={rows.every((row) => selection.chosen.has(keyOf(row)))}
          onChange={(isOn) => selection.set(rows, isOn)}
        />
      </Cell>
    )
  );
}
