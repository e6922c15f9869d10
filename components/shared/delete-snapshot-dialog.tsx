import type { ReactNode } from 'react';
import type { SnapshotView } from '@/lib/snapshots/api';
import { useAnnouncements } from '../api/use-action';
import { write } from '../api/use-change';
import { ChangeDialog } from '../ui/change-dialog';

export function DeleteSnapshotDialog({ snapshot: { namespace, id } }: { snapshot: SnapshotView }): ReactNode {
  const [, announce] = useAnnouncements();
  return (
    <ChangeDialog
      title={`Delete the snapshot ${id}`}
      verb="Delete snapshot"
      change={write('DELETE /namespaces/{namespace}/snapshots/{id}', { params: { namespace, id } })}
      onDone={({ remains }) => remains && announce(remains)}
    />
  );
}
