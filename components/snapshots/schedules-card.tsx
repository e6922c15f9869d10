import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { describeOrigin } from '@/lib/control-planes/words';
import { describeSchedule } from '@/lib/schemas/lifetime';
import { useCall } from '../api/client';
import { directWrite } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { SnapshotUsageBar } from '../shared/snapshot-usage';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';

/** Each schedule with where it comes from, and how much room is left for them. */
export function SchedulesCard(): ReactNode {
  const { namespace, name, denied, snapshotSchedules: schedules } = useControlPlane();
  const usage = useCall(
    'GET /namespaces/{namespace}/snapshot-usage',
    namespace ? { params: { namespace } } : null,
  ).data;
  const release = (
    <ChangeDialog
      title={`End the earlier schedules of ${name}`}
      verb="End them"
      change={directWrite(`DELETE ${CP}/{name}/earlier-schedules`, { params: { namespace, name } })}
    >
      <p>
        This ends the schedule of each class or blueprint that it has left, and that you may edit. The snapshots that
        they took stay.
      </p>
    </ChangeDialog>
  );
  const action = schedules.some(({ isEarlier }) => isEarlier) && (
    <DialogButton denied={denied.edit} dialog={release}>
      End earlier schedules
    </DialogButton>
  );
  return (
    <Card title="Schedules and room" action={action}>
      <ul className="grid grid-cols-1 gap-2 wrap-anywhere">
        {schedules.length === 0 && <li className="text-muted">No snapshots are scheduled.</li>}
        {schedules.map((schedule, index) => (
          <li key={index}>
            <p className="font-medium">{describeSchedule(schedule)}</p>
            <p className="text-xs text-muted">{describeOrigin(schedule)}.</p>
          </li>
        ))}
      </ul>
      {usage && <SnapshotUsageBar usage={usage} />}
    </Card>
  );
}
