import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { CircleCheck, CircleX, Download, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { urlOf, type CallInput, type ReplyOf } from '@/lib/contract/client';
import { keyOf } from '@/lib/kube/object';
import type { MigrationView } from '@/lib/migration/api';
import type { Leftover } from '@/lib/migration/cleanup';
import type { Comparison } from '@/lib/migration/verify';
import { count, plural } from '@/lib/numbers';
import { call, callKey } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { buttonClass } from '../ui/button';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { ChangeDialog } from '../ui/change-dialog';
import { Loaded } from '../ui/states';

/** One of a migration's documents, fetched again when its phase changes. */
function useDocument<R extends `GET /migrations/{id}/${'report' | 'cleanup'}`>(
  route: R,
  input: CallInput<R> & { params: MigrationView },
): UseQueryResult<ReplyOf<R>> {
  return useQuery({
    queryKey: [...callKey(route, input), input.params.phase],
    queryFn: ({ signal }) => call(route, input, signal),
  });
}

const REPORT_COLUMNS: Column<Comparison>[] = [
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
              columns={REPORT_COLUMNS}
              keyOf={(comparison) => `${comparison.kind} ${keyOf(comparison)} ${comparison.problems.join()}`}
              empty="There was nothing to compare"
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

const LEFTOVER_COLUMNS: Column<Leftover>[] = [
  { title: 'Namespace', cell: ({ name }) => <Identifier value={name} /> },
  {
    title: 'State',
    className: 'text-muted wrap-anywhere',
    cell: ({ keptBecause }) => (keptBecause ? `Kept. ${keptBecause}` : 'Unused'),
  },
];

export function Cleanup({ migration }: { migration: MigrationView }): ReactNode {
  const query = useDocument('GET /migrations/{id}/cleanup', { params: migration });
  const denied = useWriteDenial();
  const namespaces = (query.data?.items ?? []).filter(({ keptBecause }) => !keptBecause).map(({ name }) => name);
  const title = `Delete ${plural(namespaces.length, 'unused namespace')}`;

  const button = namespaces.length > 0 && (
    <DialogButton
      denied={denied}
      dialog={
        <ChangeDialog
          title={title}
          verb="Delete"
          change={write('POST /migrations/{id}/cleanup', { params: migration, body: { namespaces } })}
          onDone={() => void query.refetch()}
        />
      }
    >
      <Trash2 /> {title}
    </DialogButton>
  );
  return (
    <Card title="Old management namespaces" action={button} flush>
      <Loaded query={query}>
        {({ items }) => (
          <PagedTable rows={items} columns={LEFTOVER_COLUMNS} keyOf={({ name }) => name} empty="None is left" />
        )}
      </Loaded>
    </Card>
  );
}

const CLEAN_UP_FIRST = 'Delete the unused management namespaces first, because only the backup lists them.';

export function DeleteBackup({ migration, refresh }: { migration: MigrationView; refresh(): unknown }): ReactNode {
  const { id } = migration;
  const leftovers = useDocument('GET /migrations/{id}/cleanup', { params: migration }).data?.items ?? [];
  const first = leftovers.some(({ keptBecause }) => !keptBecause) ? CLEAN_UP_FIRST : null;
  const change = write('DELETE /migrations/{id}/backup', { params: { id } });
  return (
    <DialogButton
      denied={useWriteDenial() ?? first}
      dialog={<ChangeDialog title="Delete the backup" verb="Delete" change={change} onDone={refresh} />}
    >
      <Trash2 /> Delete backup
    </DialogButton>
  );
}
