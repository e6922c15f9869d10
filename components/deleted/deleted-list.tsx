import { Undo2 } from 'lucide-react';
import { useRouter } from 'next/navigation';
import type { ReactNode } from 'react';
import type { DeletedEntry } from '@/lib/deleted/api';
import { keyOf } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { call } from '../api/client';
import { useAction, useAnnouncements } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { KeptSnapshots } from './kept-snapshots';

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
