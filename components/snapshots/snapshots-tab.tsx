'use client';

import { CalendarClock, Camera, Lock } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { describeSchedule } from '@/lib/schemas/lifetime';
import { useCall } from '../api/client';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { CloseDialog, DialogButton } from '../ui/dialog-button';
import { EmptyState, Loaded } from '../ui/states';
import { RestoreRow, SnapshotRow } from './rows';
import { ScheduleDialog } from './schedule-dialog';
import { SchedulesCard } from './schedules-card';
import { UploadsCard } from './uploads';
import { useSnapshots } from './use-snapshots';

export function SnapshotsTab(): ReactNode {
  const controlPlane = useControlPlane();
  const { name, denied, clusterPath, snapshotSchedule: schedule } = controlPlane;
  const { snapshots, take, scheduleDenial } = useSnapshots();
  const kept = useCall(
    'GET /namespaces/{namespace}/snapshots',
    denied.admin ? null : { params: controlPlane, query: { controlPlane: name, destroyed: true } },
  ).data?.items;
  const restores = useCall(`GET ${CP}/{name}/restores`, denied.admin ? null : { params: controlPlane });
  // Held here and not in the row, which retention may remove meanwhile.
  const [dialog, setDialog] = useState<ReactNode>();
  if (denied.admin)
    return (
      <EmptyState icon={Lock} title="Snapshots need the admin level">
        They hold every Secret of the control plane. {denied.admin}
      </EmptyState>
    );

  return (
    <Loaded query={snapshots}>
      {({ items, off, waiting }) => (
        <>
          {off && <Callout tone="info">{off}</Callout>}
          {waiting && <Callout tone="warn">{waiting}</Callout>}
          {take.error && <Callout tone="bad">{take.error.message}</Callout>}
          <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[3fr_2fr]">
            <Card
              flush
              title="Snapshots"
              action={
                <div className="flex flex-wrap gap-2">
                  <DialogButton denied={scheduleDenial} dialog={<ScheduleDialog />}>
                    <CalendarClock /> {schedule ? describeSchedule(schedule) : 'Schedule'}
                  </DialogButton>
                  <Button tone="primary" denied={off} disabled={take.isPending} onClick={() => take.mutate()}>
                    <Camera /> Take a snapshot
                  </Button>
                </div>
              }
            >
              {items.length === 0 && (
                <EmptyState icon={Camera} title="No snapshots yet">
                  A snapshot holds the objects in this control plane. You can restore it here, or clone it into a new
                  control plane.
                </EmptyState>
              )}
              <ul className="divide-y">
                {items.map((snapshot) => (
                  <SnapshotRow
                    key={snapshot.id}
                    snapshot={snapshot}
                    isOfAnother={snapshot.clusterPath !== clusterPath}
                    open={setDialog}
                  />
                ))}
              </ul>
            </Card>
            <Card flush title="Restores">
              <Loaded query={restores}>
                {({ items: all }) => (
                  <ul className="divide-y">
                    {all.length === 0 && <li className="p-4 text-muted">Nothing has been restored here.</li>}
                    {/* One whose plan had grown changed nothing, and was shown again. */}
                    {all
                      .filter(({ planChanged }) => !planChanged)
                      .map((restore, index) => (
                        <RestoreRow
                          key={restore.id}
                          restore={restore}
                          canUndo={items.some(({ id }) => id === restore.undo)}
                          isLatest={index === 0}
                          open={setDialog}
                        />
                      ))}
                  </ul>
                )}
              </Loaded>
            </Card>
            {!off && <UploadsCard namespace={controlPlane.namespace ?? ''} open={setDialog} canRestore />}
            <SchedulesCard />
            {kept && kept.length > 0 && (
              <Card flush title="Kept from a destroyed control plane of this name">
                <ul className="divide-y">
                  {kept.map((snapshot) => (
                    <SnapshotRow key={snapshot.id} snapshot={snapshot} isOfAnother={false} open={setDialog} />
                  ))}
                </ul>
              </Card>
            )}
          </div>
          <CloseDialog value={() => setDialog(undefined)}>{dialog}</CloseDialog>
        </>
      )}
    </Loaded>
  );
}
