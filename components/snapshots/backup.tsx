'use client';

import { CalendarClock, Camera, TriangleAlert } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { controlPlanePage } from '@/lib/paths';
import { describeSchedule } from '@/lib/schemas/lifetime';
import { describeProgress } from '@/lib/snapshots/words';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { DialogButton } from '../ui/dialog-button';
import { Answer } from '../ui/section';
import { RelativeTime } from '../ui/time';
import { ScheduleDialog } from './schedule-dialog';
import { useSnapshots } from './use-snapshots';

/** Whether the control plane is backed up. Those who may not see its snapshots are still told that much. */
export function Backup(): ReactNode {
  const controlPlane = useControlPlane();
  const { lastSnapshotAt, snapshotSchedules: schedules, clusterPath, denied, ready } = controlPlane;
  const { snapshots, take, scheduleDenial } = useSnapshots();
  const { items = [], off, waiting } = snapshots.data ?? {};
  const latest = items.find((each) => each.clusterPath === clusterPath);
  const isRunning = latest?.phase === 'Running';

  const headline = lastSnapshotAt ? (
    <>
      Last snapshot <RelativeTime at={lastSnapshotAt} />
    </>
  ) : (
    <span className="flex items-center gap-1.5">
      <TriangleAlert aria-hidden className="size-4 text-warn" /> It is not backed up
    </span>
  );
  const actions = (
    <>
      <Button
        denied={denied.admin ?? off ?? (ready ? null : 'A snapshot can be taken once it is Ready.')}
        disabled={take.isPending || isRunning}
        onClick={() => take.mutate()}
      >
        <Camera /> Take a snapshot
      </Button>
      <DialogButton denied={scheduleDenial} dialog={<ScheduleDialog />}>
        <CalendarClock /> Schedule
      </DialogButton>
    </>
  );
  return (
    <Answer topic="Backup" headline={headline} actions={actions}>
      <p className="text-muted">
        {off ??
          (schedules.length > 0
            ? schedules.map((schedule) => `${describeSchedule(schedule)}.`).join(' ')
            : lastSnapshotAt
              ? 'No snapshots are scheduled, so later changes are not backed up.'
              : 'It has no complete snapshot and no schedule.')}
      </p>
      {waiting && <p className="text-warn">{waiting}</p>}
      {latest && !latest.complete && (
        <p role="status">
          {isRunning ? `${describeProgress(latest)}.` : 'The latest attempt gave no complete snapshot.'}{' '}
          <Link href={`${controlPlanePage(controlPlane)}/snapshots`} prefetch={false} className="link">
            {isRunning ? 'Follow it' : 'See why'}
          </Link>
        </p>
      )}
      {take.error && <Callout tone="bad">{take.error.message}</Callout>}
    </Answer>
  );
}
