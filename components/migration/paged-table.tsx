import clsx from 'clsx';
import { ChevronLeft, ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button } from '../ui/button';
import { EmptyState } from '../ui/states';

const PAGE_SIZE = 50;

export const count = (value: number): string => value.toLocaleString('en');
export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;

export interface Column<Row> {
  title: string;
  /** Shown in place of the title. */
  heading?: ReactNode;
  className?: string;
  cell(row: Row): ReactNode;
}

interface Props<Row> {
  rows: Row[];
  columns: Column<Row>[];
  keyOf(row: Row): string;
  empty: string;
}

/** A table over rows that are all in memory. It draws one page, so its cost does not grow with the fleet. */
export function PagedTable<Row>({ rows, columns, keyOf, empty }: Props<Row>): ReactNode {
  const [wanted, setPage] = useState(0);
  if (rows.length === 0) return <EmptyState title={empty} />;
  const lastPage = Math.ceil(rows.length / PAGE_SIZE) - 1;
  const page = Math.min(wanted, lastPage);
  const offset = page * PAGE_SIZE;
  const shown = rows.slice(offset, offset + PAGE_SIZE);
  const cell = 'px-2 first:pl-4 last:pr-4';

  return (
    <>
      <table className="w-full table-fixed">
        <thead>
          <tr className="h-9 text-left text-xs text-muted">
            {columns.map(({ title, heading, className }) => (
              <th key={title} scope="col" className={clsx(cell, 'font-medium', className)}>
                {heading ?? title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={keyOf(row)} className="h-10 border-t">
              {columns.map((column) => (
                <td key={column.title} className={clsx(cell, 'py-1.5', column.className)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {lastPage > 0 && (
        <div className="flex items-center gap-1 border-t py-1.5 pr-1.5 pl-4">
          <p role="status" className="mr-auto text-xs text-muted tabular-nums">
            {count(offset + 1)}–{count(offset + shown.length)} of {count(rows.length)}
          </p>
          <Button tone="quiet" disabled={page === 0} onClick={() => setPage(page - 1)}>
            <ChevronLeft /> Previous
          </Button>
          <Button tone="quiet" disabled={page === lastPage} onClick={() => setPage(page + 1)}>
            Next <ChevronRight />
          </Button>
        </div>
      )}
    </>
  );
}
