import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import type { Leftover } from '@/lib/migration/cleanup';
import { plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { call } from '../api/client';
import { useWriteDenial } from '../api/denials';
import { Card } from '../ui/card';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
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

  async function remove(): Promise<void> {
    await call('POST /migrations/{id}/cleanup', { params: migration, body: { namespaces } });
    await query.refetch();
  }

  const button = namespaces.length > 0 && (
    <DialogButton
      denied={denied}
      dialog={
        <ConfirmDialog title={title} name="clean up" verb="Delete" act={remove}>
          <p className="wrap-anywhere">
            <code>{listSome(namespaces)}</code> will be deleted, with the old kubeconfig Secrets and anything else in
            them. No control plane&apos;s data is touched.
          </p>
        </ConfirmDialog>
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
