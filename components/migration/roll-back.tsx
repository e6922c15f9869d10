import { Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import { BACKUP_DELETED } from '@/lib/migration/phase';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { DialogButton } from '../ui/dialog-button';
import { ChangeDialog } from '../ui/change-dialog';
import { Issues } from './issue-notice';

type Props = { migration: MigrationView; refresh(): unknown };

export function RollBack(props: Props): ReactNode {
  const { phase, backupDeleted } = props.migration;
  const denied = useWriteDenial() ?? (phase === 'Running' ? 'It is still running.' : null);
  return (
    <DialogButton denied={backupDeleted ? BACKUP_DELETED : denied} dialog={<RollBackDialog {...props} />}>
      <Undo2 /> Roll back
    </DialogButton>
  );
}

function RollBackDialog({ migration: { id }, refresh }: Props): ReactNode {
  const [acknowledge, setAcknowledge] = useState<string[]>([]);
  return (
    <ChangeDialog
      title="Roll back"
      verb="Roll back"
      name={id}
      change={write('POST /migrations/{id}/rollback', { params: { id }, body: { acknowledge } })}
      isConfirmed={({ blockers }) => blockers.length === 0}
      onDone={refresh}
      below={(result) =>
        result && (
          <Issues
            blockers={result.blockers}
            warnings={result.warnings ?? []}
            acknowledged={acknowledge}
            onAcknowledge={setAcknowledge}
          />
        )
      }
    >
      <p>Every object goes back to where it was, and keeps the edits that were made to it since.</p>
    </ChangeDialog>
  );
}
