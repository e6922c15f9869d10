'use client';

import { Copy, Download, History, Trash2 } from 'lucide-react';
import { useParams } from 'next/navigation';
import { useRef, useState, type ReactNode } from 'react';
import { AppError, isAppError } from '@/lib/errors';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import type { SnapshotView } from '@/lib/snapshots/api';
import { UPLOADS } from '@/lib/snapshots/uploads';
import { call, useCall } from '../api/client';
import { useAction } from '../api/use-action';
import { DeleteSnapshotDialog } from '../shared/delete-snapshot-dialog';
import { DownloadSnapshotDialog } from '../shared/download-snapshot-dialog';
import { Button, ButtonLink, FileButton } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { CloseDialog } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { JobBadge, JobReport } from './job-report';
import { RestoreDialog } from './restore-dialog';
import { HEAD, ROW, sizeOf, WORDS } from './rows';

interface Props {
  open(dialog: ReactNode): void;
  /** It is shown on a control plane's page, so there is something to restore into. */
  canRestore?: boolean;
}

/** A tenant's tab, since a tenant that is new to this Planedeck has no control plane yet. */
export function TenantUploads(): ReactNode {
  const namespace = decodeURIComponent(useParams<{ name: string }>().name);
  const [dialog, setDialog] = useState<ReactNode>();
  return (
    <>
      <UploadsCard namespace={namespace} open={setDialog} />
      <CloseDialog value={() => setDialog(undefined)}>{dialog}</CloseDialog>
    </>
  );
}

export function UploadsCard({ namespace, ...rows }: Props & { namespace: string }): ReactNode {
  const params = { namespace };
  const uploads = useCall('GET /namespaces/{namespace}/snapshots', { params, query: { uploaded: true } });
  const sending = useRef<AbortController>(undefined);
  const upload = useAction({
    title: `The upload to ${namespace}`,
    async mutationFn(body: File) {
      if (body.size > UPLOADS.bytes)
        throw new AppError(
          'TooLarge',
          `An upload can have ${sizeOf(UPLOADS.bytes)}. Gzip the file, if it is unpacked.`,
        );
      const { signal } = (sending.current = new AbortController());
      await call('POST /namespaces/{namespace}/snapshot-files', { params, body }, signal).catch((error: unknown) => {
        if (!signal.aborted) throw error;
      });
      await uploads.refetch();
    },
  });
  // Someone whose right is limited to this control plane has nothing to do with its tenant's uploads.
  if (rows.canRestore && isAppError(uploads.error, 'Forbidden')) return null;

  const action = upload.isPending ? (
    <Button onClick={() => sending.current?.abort()}>Stop the upload</Button>
  ) : (
    uploads.data && !uploads.data.off && <FileButton onPick={upload.mutate}>Upload a snapshot</FileButton>
  );
  return (
    <Card flush title="Uploaded snapshots" action={action}>
      <Loaded query={uploads}>
        {({ items, off }) => (
          <>
            <div className="grid grid-cols-1 gap-2 px-4 py-3 wrap-anywhere">
              <p className="text-muted">
                Upload a file that you downloaded from any Planedeck. Then clone it, or restore it{' '}
                {rows.canRestore ? 'here' : "on a control plane's Snapshots tab"}. Service accounts&apos; tokens, and
                bindings to users and groups, are left out. A tenant can have {UPLOADS.count} uploads, and each is
                erased after {UPLOADS.days} days.
              </p>
              {off && <Callout tone="info">{off}</Callout>}
              {upload.isPending && <p role="status">Uploading and checking {upload.variables?.name}.</p>}
              {upload.error && <Callout tone="bad">{upload.error.message}</Callout>}
            </div>
            {items.length > 0 && (
              <ul className="divide-y border-t">
                {items.map((snapshot) => (
                  <UploadRow key={snapshot.id} snapshot={snapshot} {...rows} />
                ))}
              </ul>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function UploadRow({ snapshot, open, canRestore }: Props & { snapshot: SnapshotView }): ReactNode {
  const { id, namespace, user, createdAt, takenAt = createdAt, objects, bytes = 0, keptUntil } = snapshot;
  return (
    <li className={ROW}>
      <div className={HEAD}>
        <div className={WORDS}>
          <div className="flex flex-wrap items-baseline gap-x-3 font-medium">
            <Identifier value={id} /> <JobBadge job={snapshot} />
          </div>
          <p className="text-xs text-muted">
            Taken <RelativeTime at={takenAt} /> · Uploaded <RelativeTime at={createdAt} /> by {user} ·{' '}
            {plural(objects, 'object')}, {sizeOf(bytes)}
            {keptUntil && (
              <>
                {' '}
                · It is erased <RelativeTime at={keptUntil} />
              </>
            )}
          </p>
        </div>
        {canRestore && (
          <Button aria-label={`Restore the upload ${id}`} onClick={() => open(<RestoreDialog snapshot={id} />)}>
            <History /> Restore
          </Button>
        )}
        <ButtonLink href={withQuery('/control-planes/new', { namespace, fromSnapshot: id })}>
          <Copy /> Clone
        </ButtonLink>
        <Button
          tone="quiet"
          aria-label={`Download ${id}`}
          onClick={() => open(<DownloadSnapshotDialog snapshot={snapshot} />)}
        >
          <Download />
        </Button>
        <Button
          tone="quiet"
          aria-label={`Delete ${id}`}
          onClick={() => open(<DeleteSnapshotDialog snapshot={snapshot} />)}
        >
          <Trash2 />
        </Button>
      </div>
      <JobReport job={snapshot} />
    </li>
  );
}
