import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import { call } from '../api/client';
import { useWriteDenial } from '../api/denials';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { DialogButton } from '../ui/dialog-button';
import { useDocument } from './use-document';

const CLEAN_UP_FIRST = 'Delete its unused management namespaces first, as only the backup lists them.';

export function DeleteBackup({ migration, refresh }: { migration: MigrationView; refresh(): unknown }): ReactNode {
  const { id } = migration;
  const leftovers = useDocument('GET /migrations/{id}/cleanup', { params: migration }).data?.items ?? [];
  const first = leftovers.some(({ keptBecause }) => !keptBecause) ? CLEAN_UP_FIRST : null;
  const remove = (): Promise<unknown> => call('DELETE /migrations/{id}/backup', { params: { id } }).then(refresh);
  return (
    <DialogButton
      denied={useWriteDenial() ?? first}
      dialog={
        <ConfirmDialog title="Delete the backup" name={id} verb="Delete" act={remove}>
          <p>
            The Secrets that hold it will be deleted, along with the list of old management namespaces. Rolling back
            then needs a copy that you have downloaded. No control plane is touched.
          </p>
        </ConfirmDialog>
      }
    >
      <Trash2 /> Delete backup
    </DialogButton>
  );
}
