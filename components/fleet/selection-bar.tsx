import { useRouter } from 'next/navigation';
import { lazy, Suspense, useEffect, useState, type ReactNode } from 'react';
import type { BulkAction } from '@/lib/bulk/api';
import { MAX_BULK_ROWS } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { call, useCall } from '../api/client';
import { useSession } from '../api/queries';
import { useAction, useMoveSelection } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { CloseDialog } from '../ui/dialog-button';
import { VERBS } from './bulk-job';
import type { Selection } from './selection';

const BulkDialog = lazy(() => import('./bulk-dialog').then((module) => ({ default: module.BulkDialog })));

const TOO_MANY = `One job takes at most ${count(MAX_BULK_ROWS)} control planes.`;

interface Props {
  selection: Selection;
  filter: Record<string, string>;
  total: number;
  onStarted(jobId: string): void;
}

/** Unselects the rows that leave the filter. Only the server can tell those from rows that have moved to another page. */
function useStillMatching(selection: Selection, filter: Props['filter']): void {
  const { size } = selection.chosen;
  const among = [...selection.chosen.values()];
  const input = size > 0 && size <= MAX_BULK_ROWS ? { body: { filter, among } } : null;
  const matching = useCall('POST /bulk-selections', input, { gcTime: 0 }).data?.items;
  useEffect(() => {
    if (!matching || matching.length === selection.chosen.size) return;
    const keys = new Set(matching.map(keyOf));
    selection.drop([...selection.chosen.values()].filter((row) => !keys.has(keyOf(row))));
  }, [matching, selection]);
}

export function SelectionBar({ selection, filter, total, onStarted }: Props): ReactNode {
  const { chosen, dropped } = selection;
  const [type, setType] = useState<BulkAction['type']>();
  if (type && chosen.size === 0) setType(undefined);
  useStillMatching(selection, filter);
  const selectAll = useAction({
    title: 'Selecting all control planes',
    mutationFn: () => call('POST /bulk-selections', { body: { filter } }),
  });
  const { data: all, reset } = selectAll;
  // An effect ends with this bar, so a reply that comes after the filter has changed selects nothing.
  useEffect(() => {
    if (!all) return;
    reset();
    selection.set(all.items, true);
  }, [all, reset, selection]);
  const denied = chosen.size > MAX_BULK_ROWS ? `${TOO_MANY} Select fewer.` : undefined;

  return (
    <>
      <div
        role="toolbar"
        data-bottom-bar="floating"
        aria-label="Selected control planes"
        className="fixed inset-x-3 bottom-3 z-10 mx-auto flex w-fit flex-wrap items-center gap-2 rounded-lg border border-accent bg-surface px-3 py-2 shadow-2xl md:left-57"
      >
        <p role="status">
          <span className="font-medium">{plural(chosen.size, 'control plane')} selected</span>
          {dropped > 0 && (
            <span className="block text-xs text-warn">
              {count(dropped)} left this list, and {dropped === 1 ? 'was' : 'were'} unselected.
            </span>
          )}
        </p>
        {chosen.size < total && (
          <Button
            tone="quiet"
            denied={total > MAX_BULK_ROWS ? `${TOO_MANY} Narrow the filter.` : undefined}
            onClick={() => selectAll.mutate()}
          >
            Select all {count(total)} that match
          </Button>
        )}
        {chosen.size > 0 && (
          <>
            {Object.entries(VERBS).map(([each, verb]) => (
              <Button
                key={each}
                denied={denied}
                disabled={selectAll.isPending}
                onClick={() => setType(each as BulkAction['type'])}
              >
                {verb}
              </Button>
            ))}
            <MoveButton keys={[...chosen.keys()]} denied={denied} disabled={selectAll.isPending} />
          </>
        )}
        <Button tone="quiet" onClick={selection.clear}>
          Clear
        </Button>
        {selectAll.error && <Callout tone="bad">{selectAll.error.message}</Callout>}
      </div>
      {type && (
        <CloseDialog value={() => setType(undefined)}>
          <Suspense>
            <BulkDialog
              type={type}
              controlPlanes={[...chosen.values()]}
              onStarted={(job) => {
                onStarted(job.id);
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
function MoveButton({ keys, denied, disabled }: { keys: string[]; denied?: string; disabled: boolean }): ReactNode {
  const router = useRouter();
  const [, hand] = useMoveSelection();
  const isAdmin = useSession().data?.platformAdmin;
  function move(): void {
    hand(keys);
    router.push('/migrations/move?selected=true');
  }
  return (
    <Button
      denied={isAdmin ? denied : 'Only a platform admin can move control planes.'}
      disabled={disabled}
      onClick={move}
    >
      Move
    </Button>
  );
}
