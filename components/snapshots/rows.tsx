import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import type { RestoreView, SnapshotView } from '@/lib/snapshots/api';
import { describeCounts, PURPOSE_NAMES } from '@/lib/snapshots/words';
import { partsOf } from '@/lib/snapshots/item';
import { listSome } from '@/lib/text';
import { Copy, Download, History, RotateCw, Trash2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { CancelJobDialog } from '../shared/cancel-job-dialog';
import { useControlPlane } from '../shared/control-plane-context';
import { DeleteSnapshotDialog } from '../shared/delete-snapshot-dialog';
import { DownloadSnapshotDialog } from '../shared/download-snapshot-dialog';
import { Button, ButtonLink } from '../ui/button';
import { Identifier } from '../ui/identifier';
import { RelativeTime } from '../ui/time';
import { JobBadge, JobReport } from './job-report';
import { RestoreDialog } from './restore-dialog';

type Open = (dialog: ReactNode) => void;

export const ROW = 'grid grid-cols-1 gap-2 py-2.5 pr-2.5 pl-4';
export const HEAD = 'flex flex-wrap items-center gap-2';
export const WORDS = 'grid min-w-0 flex-1 basis-56 gap-0.5 wrap-anywhere';

export const sizeOf = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

function CancelButton({ id, open }: { id: string; open: Open }): ReactNode {
  return (
    <Button aria-label={`Cancel ${id}`} onClick={() => open(<CancelJobDialog id={id} />)}>
      Cancel
    </Button>
  );
}

export function SnapshotRow({
  snapshot,
  isOfAnother,
  open,
}: {
  snapshot: SnapshotView;
  isOfAnother: boolean;
  open: Open;
}): ReactNode {
  const { className } = useControlPlane();
  const { id, namespace, phase, purpose, user, createdAt, objects, bytes, oneMoment, keptUntil } = snapshot;
  return (
    <li className={ROW}>
      <div className={HEAD}>
        <div className={WORDS}>
          <div className="flex flex-wrap items-baseline gap-x-3 font-medium">
            <Identifier value={id} /> <JobBadge job={snapshot} />
          </div>
          <p className="text-xs text-muted">
            {PURPOSE_NAMES[purpose]}
            {purpose !== 'scheduled' && ` · ${user}`} · <RelativeTime at={createdAt} />
            {bytes !== undefined && ` · ${plural(objects, 'object')}, ${sizeOf(bytes)}`}
            {oneMoment === false && ' · Its types were not all read at one moment'}
            {isOfAnother && ' · Of an earlier control plane of this name'}
            {keptUntil && (
              <>
                {' '}
                · It is erased <RelativeTime at={keptUntil} />
              </>
            )}
          </p>
        </div>
        {phase === 'Running' && <CancelButton id={id} open={open} />}
        {phase === 'Succeeded' && (
          <>
            <Button aria-label={`Restore ${id}`} onClick={() => open(<RestoreDialog snapshot={id} />)}>
              <History /> Restore
            </Button>
            <ButtonLink href={withQuery('/control-planes/new', { namespace, className, fromSnapshot: id })}>
              <Copy /> Clone
            </ButtonLink>
            <Button
              tone="quiet"
              aria-label={`Download ${id}`}
              onClick={() => open(<DownloadSnapshotDialog snapshot={snapshot} />)}
            >
              <Download />
            </Button>
          </>
        )}
        {phase !== 'Running' && (
          <Button
            tone="quiet"
            aria-label={`Delete ${id}`}
            onClick={() => open(<DeleteSnapshotDialog snapshot={snapshot} />)}
          >
            <Trash2 />
          </Button>
        )}
      </div>
      <JobReport job={snapshot} />
    </li>
  );
}

export function RestoreRow({
  restore,
  canUndo,
  isLatest,
  open,
}: {
  restore: RestoreView;
  canUndo: boolean;
  isLatest: boolean;
  open: Open;
}): ReactNode {
  const { kind, snapshot, phase, complete, prune, chosen, undo = '', user, createdAt, counts } = restore;
  return (
    <li className={ROW}>
      <div className={HEAD}>
        <div className={WORDS}>
          <p className="flex flex-wrap items-baseline gap-x-3 font-medium">
            <span>
              {kind === 'clone' ? 'Clone of' : 'From'} <code>{snapshot}</code>
            </span>
            <JobBadge job={restore} />
          </p>
          <p className="text-xs text-muted">
            For {user}
            {partsOf(chosen).length > 0 && `, only ${listSome(partsOf(chosen))}`}
            {prune && ', with prune'}
            {restore.withoutUndo && ', without an undo'} · <RelativeTime at={createdAt} />
            {phase === 'Succeeded' && ` · ${describeCounts(counts)}`}
          </p>
        </div>
        {phase === 'Running' && <CancelButton id={restore.id} open={open} />}
        {isLatest && phase !== 'Running' && !complete && (
          <Button
            onClick={() => open(<RestoreDialog snapshot={snapshot} scope={chosen} lacksUndo={restore.undoFailed} />)}
          >
            <RotateCw /> Try again
          </Button>
        )}
        {canUndo && phase !== 'Running' && (
          <Button onClick={() => open(<RestoreDialog snapshot={undo} scope={chosen} isUndo />)}>
            <Undo2 /> Undo
          </Button>
        )}
      </div>
      <JobReport job={restore} />
    </li>
  );
}
