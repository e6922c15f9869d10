import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import type { Leftover } from '@/lib/migration/cleanup';
import { plural } from '@/lib/numbers';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { ChangeDialog } from '../ui/change-dialog';
import { Loaded } from '../ui/states';
import { useDocument } from './use-document';

const COLUMNS: Column<Leftover>[] = [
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
        {({ items }) => <PagedTable rows={items} columns={COLUMNS} keyOf={({ name }) => name} empty="None is left" />}
      </Loaded>
    </Card>
  );
}

const CLEAN_UP_FIRST = 'Delete its unused management namespaces first, as only the backup lists them.';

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
