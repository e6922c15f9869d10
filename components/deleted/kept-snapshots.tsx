import { Copy, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DeletedEntry } from '@/lib/deleted/api';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import type { SnapshotView } from '@/lib/snapshots/api';
import { PURPOSE_NAMES } from '@/lib/snapshots/words';
import { useCall } from '../api/client';
import { write } from '../api/use-change';
import { DeleteSnapshotDialog } from '../shared/delete-snapshot-dialog';
import { ButtonLink } from '../ui/button-link';
import { DialogButton } from '../ui/dialog-button';
import { PlanDialog } from '../ui/plan-dialog';
import { RelativeTime } from '../ui/time';

/** The snapshots that a destroyed control plane left. The rows of one namespace share one request. */
export function KeptSnapshots({ item }: { item: DeletedEntry }): ReactNode {
  const { namespace, name, className, clusterPath } = item;
  const all = useCall('GET /namespaces/{namespace}/snapshots', { params: { namespace }, query: { destroyed: true } });
  const kept = all.data?.items.filter((each) => each.clusterPath === clusterPath && each.phase === 'Succeeded') ?? [];
  const best = kept.find(({ complete }) => complete) ?? kept[0];
  if (!best?.keptUntil) return null;
  const clonePage = ({ id }: SnapshotView): string =>
    withQuery('/control-planes/new', { namespace, name, className, fromSnapshot: id });
  const eraseAll = (
    <PlanDialog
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
