import type { ReactNode } from 'react';
import type { SnapshotView } from '@/lib/snapshots/api';
import { write } from '../api/use-change';
import { PlanDialog } from '../ui/plan-dialog';

export function DeleteSnapshotDialog({ snapshot: { namespace, id } }: { snapshot: SnapshotView }): ReactNode {
  return (
    <PlanDialog
      title={`Delete the snapshot ${id}`}
      verb="Delete snapshot"
      change={write('DELETE /namespaces/{namespace}/snapshots/{id}', { params: { namespace, id } })}
    />
  );
}
