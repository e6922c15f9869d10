import { Copy, Download, Trash2, Undo2 } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import type { DeletedEntry } from '@/lib/deleted/api';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { controlPlanePage, withQuery } from '@/lib/paths';
import type { SnapshotView } from '@/lib/snapshots/api';
import { PURPOSE_NAMES } from '@/lib/snapshots/words';
import { call, useCall } from '../api/client';
import { useAction, useAnnouncements } from '../api/use-action';
import { write } from '../api/use-change';
import { DeleteSnapshotDialog } from '../shared/delete-snapshot-dialog';
import { DownloadSnapshotDialog } from '../shared/download-snapshot-dialog';
import { Button, ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { DialogButton } from '../ui/dialog-button';
import { ChangeDialog } from '../ui/change-dialog';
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
      {data === 'erased' && <KeptSnapshots item={item} />}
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

/** The snapshots that a destroyed control plane left. The rows of one namespace share one request. */
function KeptSnapshots({ item }: { item: DeletedEntry }): ReactNode {
  const { namespace, name, className, clusterPath } = item;
  const all = useCall('GET /namespaces/{namespace}/snapshots', { params: { namespace }, query: { destroyed: true } });
  const kept = all.data?.items.filter((each) => each.clusterPath === clusterPath && each.phase === 'Succeeded') ?? [];
  const best = kept.find(({ complete }) => complete) ?? kept[0];
  if (!best?.keptUntil) return null;
  const clonePage = ({ id }: SnapshotView): string =>
    withQuery('/control-planes/new', { namespace, name, className, fromSnapshot: id });
  const eraseAll = (
    <ChangeDialog
      title={`Erase the snapshots of ${name}`}
      verb="Erase snapshots"
      change={write('DELETE /namespaces/{namespace}/kept-snapshots/{clusterPath}', {
        params: { namespace, clusterPath },
      })}
    />
  );
  return (
    <>
      <ButtonLink href={clonePage(best)}>
        <Copy /> Clone the latest {best !== kept[0] && 'complete '}snapshot
      </ButtonLink>
      <DialogButton aria-label={`Erase the snapshots of ${name}`} dialog={eraseAll}>
        <Trash2 /> Erase
      </DialogButton>
      <details className="w-full text-xs text-muted">
        <summary className="w-fit cursor-pointer rounded">
          Planedeck keeps {plural(kept.length, 'snapshot')}, which it erases <RelativeTime at={best.keptUntil} />
        </summary>
        <ul className="mt-1 grid gap-1">
          {kept.map((snapshot) => (
            <li key={snapshot.id} className="flex flex-wrap items-center gap-x-2">
              <p className="min-w-0 flex-1 basis-56">
                <code className="text-ink">{snapshot.id}</code> · {PURPOSE_NAMES[snapshot.purpose]} ·{' '}
                <RelativeTime at={snapshot.createdAt} /> · {plural(snapshot.objects, 'object')}
                {!snapshot.complete && ' · Partial'}
              </p>
              <ButtonLink tone="quiet" href={clonePage(snapshot)}>
                <Copy /> Clone <span className="sr-only">{snapshot.id}</span>
              </ButtonLink>
              <DialogButton
                tone="quiet"
                aria-label={`Download ${snapshot.id}`}
                dialog={<DownloadSnapshotDialog snapshot={snapshot} />}
              >
                <Download />
              </DialogButton>
              <DialogButton
                tone="quiet"
                aria-label={`Delete ${snapshot.id}`}
                dialog={<DeleteSnapshotDialog snapshot={snapshot} />}
              >
                <Trash2 />
              </DialogButton>
            </li>
          ))}
        </ul>
      </details>
    </>
  );
}
