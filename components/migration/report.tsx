import { CircleCheck, CircleX, Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import { keyOf } from '@/lib/kube/object';
import type { MigrationView } from '@/lib/migration/api';
import type { Comparison } from '@/lib/migration/verify';
import { count, plural } from '@/lib/numbers';
import { buttonClass } from '../ui/button';
import { Card } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { Loaded } from '../ui/states';
import { useDocument } from './use-document';

const COLUMNS: Column<Comparison>[] = [
  { title: 'Kind', className: 'w-52 truncate text-muted max-sm:hidden', cell: ({ kind }) => kind },
  { title: 'Object', cell: (comparison) => <Identifier value={keyOf(comparison)} /> },
  {
    title: 'Result',
    className: 'w-28 sm:w-1/5',
    cell: ({ problems }) => (
      <span className="flex items-center gap-1.5 wrap-anywhere">
        {problems.length > 0 ? (
          <CircleX aria-hidden className="size-3.5 shrink-0 text-bad" />
        ) : (
          <CircleCheck aria-hidden className="size-3.5 shrink-0 text-good" />
        )}
        {problems.join(', ') || 'Intact'}
      </span>
    ),
  },
];

export function Report({ migration }: { migration: MigrationView }): ReactNode {
  const query = useDocument('GET /migrations/{id}/report', { params: migration });
  const link = (
    <a href={urlOf('GET /migrations/{id}/report', { params: migration })} download className={buttonClass()}>
      <Download /> Report
    </a>
  );
  return (
    <Card title="Compared with the backup" action={link} flush>
      <Loaded query={query}>
        {({ comparisons }) => (
          <>
            <p className="border-b px-4 py-2.5">
              {count(comparisons.filter(({ problems }) => problems.length === 0).length)} of{' '}
              {plural(comparisons.length, 'object')} intact.
            </p>
            <PagedTable
              rows={comparisons.toSorted((a, b) => b.problems.length - a.problems.length)}
              columns={COLUMNS}
              keyOf={(comparison) => `${comparison.kind} ${keyOf(comparison)} ${comparison.problems.join()}`}
              empty="There was nothing to compare"
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}
