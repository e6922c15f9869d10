import { useRouter } from 'next/navigation';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import type { BulkAction, BulkPreviewRequest } from '@/lib/bulk/api';
import { MAX_BULK_ROWS } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { call, useCall } from '../api/client';
import { useSession } from '../api/queries';
import { useAction, useMoveSelection } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { CloseDialog } from '../ui/dialog-button';
import { BulkJobCard, VERBS } from './bulk-job';
import type { Selection } from './selection';

// The list's script has a budget.
const BulkDialog = lazy(() => import('./bulk-dialog').then((module) => ({ default: module.BulkDialog })));

interface Props {
  selection: Selection;
  filter: Record<string, string>;
  /** How many the filter matches. */
  total: number;
}

/** What can be done to the selected rows, and the job that does it. An unfinished one is found again after a reload. */
export function BulkBar({ selection, filter, total }: Props): ReactNode {
  const { chosen } = selection;
  const [type, setType] = useState<BulkAction['type']>();
  const [started, setStarted] = useState<string | null>();
  const [latest] = useCall('GET /bulk-changes', { query: { limit: 1 } }, { gcTime: 0 }).data?.items ?? [];
  const id = started === undefined && latest?.phase !== 'Finished' ? latest?.id : started;
  const size = chosen === 'all' ? total : chosen.size;
  const rows: Omit<BulkPreviewRequest, 'action'> =
    chosen === 'all'
      ? { filter }
      : { controlPlanes: [...chosen.values()].map(({ namespace, name }) => ({ namespace, name })) };
  const tooMany =
    size > MAX_BULK_ROWS ? `One job takes ${count(MAX_BULK_ROWS)} control planes. Narrow the filter.` : undefined;

  return (
    <>
      {id && <BulkJobCard key={id} id={id} onDismiss={() => setStarted(null)} />}
      {size > 0 && (
        <div
          role="toolbar"
          aria-label="Selected control planes"
          className="fixed inset-x-3 bottom-3 z-10 mx-auto flex w-fit flex-wrap items-center gap-2 rounded-lg border border-accent bg-surface px-3 py-2 shadow-2xl"
        >
          <span className="font-medium">{plural(size, 'control plane')} selected</span>
          {size < total && (
            <Button tone="quiet" onClick={selection.chooseAll}>
              Select all {count(total)} that match
            </Button>
          )}
          {Object.entries(VERBS).map(([each, verb]) => (
            <Button key={each} denied={tooMany} onClick={() => setType(each as BulkAction['type'])}>
              {verb}
            </Button>
          ))}
          <MoveButton selection={selection} filter={filter} denied={tooMany} />
          <Button tone="quiet" onClick={selection.clear}>
            Clear
          </Button>
        </div>
      )}
      {type && (
        <CloseDialog value={() => setType(undefined)}>
          <Suspense>
            <BulkDialog
              type={type}
              rows={rows}
              onStarted={(job) => {
                setStarted(job.id);
                selection.clear();
              }}
            />
          </Suspense>
        </CloseDialog>
      )}
    </>
  );
}

/** A move has a plan, a backup and a way back, and so a page of its own. */
function MoveButton({ selection: { chosen }, filter, denied }: Omit<Props, 'total'> & { denied?: string }): ReactNode {
  const router = useRouter();
  const [, hand] = useMoveSelection();
  const isAdmin = useSession().data?.platformAdmin;
  const move = useAction({
    async mutationFn() {
      const query = new URLSearchParams({ ...filter, limit: String(MAX_BULK_ROWS) });
      hand(chosen === 'all' ? (await call('GET /control-planes', { query })).items.map(keyOf) : [...chosen.keys()]);
      router.push('/migrations/move?selected=true');
    },
  });
  return (
    <>
      <Button
        denied={isAdmin ? denied : 'Only a platform admin can move control planes.'}
        onClick={() => move.mutate()}
      >
        Move
      </Button>
      {move.error && <Callout tone="bad">{move.error.message}</Callout>}
    </>
  );
}
