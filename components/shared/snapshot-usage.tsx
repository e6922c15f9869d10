import type { ReactNode } from 'react';
import type { SnapshotUsage } from '@/lib/snapshots/policy-api';
import { LEAST_CHARGE } from '@/lib/snapshots/size';
import { describeUsage } from '@/lib/snapshots/words';
import { Bar } from '../ui/bar';
import { Callout } from '../ui/callout';

export function SnapshotUsageBar({ usage }: { usage: SnapshotUsage }): ReactNode {
  const { usedBytes, ownBytes, limitBytes } = usage;
  const parts: [number, string][] = [
    [ownBytes, 'bg-accent'],
    [usedBytes - ownBytes, 'bg-accent/40'],
  ];
  return (
    <div className="grid gap-2 tabular-nums">
      <p>{describeUsage(usage)}</p>
      <Bar parts={parts} of={limitBytes} className="h-2" />
      <p className="text-xs text-muted">All its projects share this limit. Each snapshot counts as at least 1 MiB.</p>
      {limitBytes - usedBytes < LEAST_CHARGE && (
        <Callout tone="warn">
          There is no room for more. Delete snapshots, including those under Recently deleted, or ask a platform admin
          to raise the limit. You can still restore a snapshot, but you cannot undo that restore.
        </Callout>
      )}
    </div>
  );
}
