import { Copy, Trash2, Undo2 } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import type { DeletedEntry } from '@/lib/deleted/api';
import { keyOf } from '@/lib/kube/object';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { call, useCall } from '../api/client';
import { useAction, useAnnouncements } from '../api/use-action';
import { Button } from '../ui/button';
import { ButtonLink } from '../ui/button-link';
import { Callout } from '../ui/callout';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';

const DATA = {
  deleting: 'It is still being deleted.',
  retained: 'Its data is kept.',
  erased: 'Its data was erased.',
  reused: 'A control plane has taken up its data since.',
};

export function DeletedList({ items }: { items: DeletedEntry[] }): ReactNode {
  return (
    <ul className="divide-y">
      {items.map((item) => (
        <DeletedRow key={item.id} item={item} />
      ))}
    </ul>
  );
}

function DeletedRow({ item }: { item: DeletedEntry }): ReactNode {
  const { id, namespace, name, className, deletedAt, deletedBy, expired, data, denied } = item;
  const router = useRouter();
  const [, announce] = useAnnouncements();
  const bringBack = useAction({
    title: `Bringing ${name} back`,
    mutationFn: () =>
      call('POST /namespaces/{namespace}/deleted-control-planes/{id}/bring-back', { params: { namespace, id } }),
    onSuccess(row) {
      if (row.notes.length > 0) announce(`${name} is back. ${row.notes.join(' ')}`);
      router.push(controlPlanePage(row));
    },
  });
  return (
    <li className="flex flex-wrap items-center gap-2 px-4 py-2.5">
      <div className="grid min-w-0 flex-1 basis-64 gap-0.5 wrap-anywhere">
        <p>
          <code className="font-medium">{keyOf(item)}</code> {className && <Tag>{className}</Tag>}
        </p>
        <p className="text-xs text-muted">
          {expired ? 'Expired' : 'Deleted'} <RelativeTime at={deletedAt} />
          {!expired && (deletedBy ? ` by ${deletedBy}` : ', outside Planedeck')}. {DATA[data]}
        </p>
      </div>
      {data === 'erased' && <LastSnapshot item={item} />}
      {(data === 'retained' || data === 'deleting') && (
        <Button
          denied={denied}
          disabled={bringBack.isPending}
          aria-label={`Bring back ${name}`}
          onClick={() => bringBack.mutate()}
        >
          <Undo2 /> Bring back
        </Button>
      )}
      {bringBack.error && (
        <div className="w-full">
          <Callout tone="bad">{bringBack.error.message}</Callout>
        </div>
      )}
    </li>
  );
}

/** The rows of one namespace share one request. */
function LastSnapshot({ item: { namespace, name, className, clusterPath } }: { item: DeletedEntry }): ReactNode {
  const snapshots = useCall('GET /namespaces/{namespace}/snapshots', { params: { namespace } });
  const last = snapshots.data?.items.find(
    (each) => each.clusterPath === clusterPath && each.purpose === 'last' && each.phase === 'Succeeded',
  );
  if (!last) return null;
  const erase = (): Promise<unknown> => call('DELETE /namespaces/{namespace}/snapshots/{id}', { params: last });
  return (
    <>
      <span className="text-xs text-muted">
        A last snapshot is kept
        {last.keptUntil && (
          <>
            , and goes <RelativeTime at={last.keptUntil} />
          </>
        )}
        .
      </span>
      <ButtonLink href={withQuery('/control-planes/new', { namespace, name, className, fromSnapshot: last.id })}>
        <Copy /> Clone it
      </ButtonLink>
      <DialogButton
        dialog={
          <ConfirmDialog title={`Delete the last snapshot of ${name}`} name={name} verb="Delete snapshot" act={erase}>
            <p>It is the only copy of what was in {name}. This cannot be undone.</p>
          </ConfirmDialog>
        }
      >
        <Trash2 /> Delete it
      </DialogButton>
    </>
  );
}
