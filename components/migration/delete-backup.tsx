import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import { useWriteDenial } from '../api/denials';
import { write } from '../api/use-change';
import { DialogButton } from '../ui/dialog-button';
import { PlanDialog } from '../ui/plan-dialog';
import { useDocument } from './use-document';

const CLEAN_UP_FIRST = 'Delete its unused management namespaces first, as only the backup lists them.';

export function DeleteBackup({ migration, refresh }: { migration: MigrationView; refresh(): unknown }): ReactNode {
  const { id } = migration;
  const leftovers = useDocument('GET /migrations/{id}/cleanup', { params: migration }).data?.items ?? [];
  const first = leftovers.some(({ keptBecause }) => !keptBecause) ? CLEAN_UP_FIRST : null;
  const change = write('DELETE /migrations/{id}/backup', { params: { id } });
  return (
    <DialogButton
      denied={useWriteDenial() ?? first}
      dialog={<PlanDialog title="Delete the backup" verb="Delete" change={change} onDone={refresh} />}
    >
      <Trash2 /> Delete backup
    </DialogButton>
  );
}
