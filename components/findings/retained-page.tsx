'use client';

import { Link2, Trash2, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { AppError } from '@/lib/errors';
import type { PurgeOutcome, RetainedPage as RetainedList } from '@/lib/findings/api';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import type { PlanQuery } from '@/lib/plan/api';
import { call, useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { useAction } from '../api/use-action';
import { write } from '../api/use-change';
import { Button, ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox, SearchBox } from '../ui/field';
import { Identifier } from '../ui/identifier';
import { OffsetPager } from '../ui/pager';
import { EmptyState, Loaded, NoAccess } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { useUrlState } from '../ui/use-url-state';
import { FindingsFrame } from './findings-frame';

export function RetainedPage(): ReactNode {
  const [{ q, offset = '0' }, setView] = useUrlState<'q' | 'offset'>();
  const query = { q, offset: Number(offset), limit: DEFAULT_PAGE_SIZE };
  const retained = useCall('GET /retained-data', { query }, POLLED);
  const [dialog, open] = useState<ReactNode>();
  const [ticked, setTicked] = useState<string[]>([]);
  const purgeable =
    retained.data?.items
      .filter(({ purgeDenied, purging, awaitsRelink }) => !purgeDenied && !purging && !awaitsRelink)
      .map(({ clusterPath }) => clusterPath) ?? [];
  const chosen = purgeable.filter((path) => ticked.includes(path));
  return (
    <FindingsFrame>
      <SearchBox
        placeholder="Search cluster paths and former owners"
        value={q}
        onChange={(text) => setView({ q: text, offset: undefined })}
      />
      <div className="flex flex-wrap items-center justify-between gap-2 pl-4 empty:hidden">
        {purgeable.length > 1 && (
          <Checkbox value={chosen.length === purgeable.length} onChange={(isOn) => setTicked(isOn ? purgeable : [])}>
            Select all on this page
          </Checkbox>
        )}
        {chosen.length > 0 && (
          <Button onClick={() => open(<BulkPurgeDialog clusterPaths={chosen} />)}>
            <Trash2 /> Purge {plural(chosen.length, 'path')}
          </Button>
        )}
      </div>
      <Card flush>
        <Loaded query={retained}>
          {({ items, total, denied, forbidden }) => (
            <>
              {forbidden && <NoAccess />}
              {!forbidden && total === 0 && (
                <EmptyState title={q ? 'No retained data matches' : 'No retained data'} aboutFleet>
                  A control plane that is deleted under Retain leaves its data at its cluster path.
                </EmptyState>
              )}
              <ul className="divide-y">
                {items.map((item) => (
                  <RetainedRow
                    key={item.clusterPath}
                    item={item}
                    denied={denied}
                    isTicked={purgeable.includes(item.clusterPath) ? chosen.includes(item.clusterPath) : undefined}
                    onTick={(isOn) =>
                      setTicked(
                        isOn ? [...chosen, item.clusterPath] : chosen.filter((path) => path !== item.clusterPath),
                      )
                    }
                    open={open}
                  />
                ))}
              </ul>
              <OffsetPager offset={query.offset} total={total} onMove={(next) => setView({ offset: String(next) })} />
            </>
          )}
        </Loaded>
      </Card>
      <CloseDialog value={() => open(undefined)}>{dialog}</CloseDialog>
    </FindingsFrame>
  );
}

interface RowProps {
  item: RetainedList['items'][number];
  denied: string | null;
  /** Undefined if it cannot be chosen. */
  isTicked?: boolean;
  onTick(isOn: boolean): void;
  open(dialog: ReactNode): void;
}

function RetainedRow({ item, denied, isTicked, onTick, open }: RowProps): ReactNode {
  const { clusterPath, namespace, name, claimedAt, underDestroy, purging, awaitsRelink, reattachDenied } = item;
  const form = withQuery('/control-planes/new', { clusterPath, reattach: 'yes', namespace, name });
  const purgeDialog = (
    <ChangeDialog
      title="Purge retained data"
      verb="Purge"
      whileBusy={!denied && <CallOff clusterPath={clusterPath} />}
      change={write('POST /retained-data/{clusterPath}/purge', { params: { clusterPath } })}
    >
      <p>
        Planedeck gives the path to a temporary control plane under Destroy and deletes it, so that the operator erases
        the data. That takes a few seconds.
      </p>
    </ChangeDialog>
  );
  return (
    <li className="flex flex-wrap items-center gap-2 px-4 py-2.5">
      {isTicked !== undefined && <Checkbox aria-label={`Select ${clusterPath}`} value={isTicked} onChange={onTick} />}
      <div className="min-w-0 flex-1 basis-64">
        <p className="font-medium">
          <Identifier value={clusterPath} />
        </p>
        <p className="text-xs wrap-anywhere text-muted">
          {purging ? 'Being purged through' : 'Left by'}{' '}
          <span className="font-mono">{keyOf(item) || 'an unknown owner, because the claim is unreadable'}</span>,
          claimed <RelativeTime at={claimedAt} />
          {underDestroy && !purging && '. It was deleted under Destroy, but Planedeck did not see the deletion finish.'}
        </p>
      </div>
      <ButtonLink denied={reattachDenied} href={form}>
        <Link2 /> Reattach
      </ButtonLink>
      <CallOff clusterPath={clusterPath} denied={denied} hidden={!purging} />
      <Button denied={item.purgeDenied} onClick={() => open(purgeDialog)}>
        <Trash2 /> {purging ? 'Finish purging' : 'Purge'}
      </Button>
      {awaitsRelink && (
        <div className="w-full">
          <Callout tone="warn">
            {namespace} has been recreated. If it was restored, a relink on the Status page gives it this data back, so
            do not purge it.
          </Callout>
        </div>
      )}
    </li>
  );
}

interface CallOffProps {
  clusterPath: string;
  denied?: string | null;
  hidden?: boolean;
}

/** A hidden button still reports the outcome of its action. */
function CallOff({ clusterPath, denied, hidden }: CallOffProps): ReactNode {
  const cancel = useAction({
    title: `Calling off the purge of ${clusterPath}`,
    mutationFn: () => call('DELETE /retained-data/{clusterPath}/purge', { params: { clusterPath } }),
  });
  const warning =
    cancel.data?.mayBeErased &&
    'The operator had already been told to erase it, so some or all of the data may be gone.';
  return (
    <>
      {!hidden && (
        <Button denied={denied} disabled={cancel.isPending} onClick={() => cancel.mutate()}>
          <Undo2 /> Call off
        </Button>
      )}
      {(cancel.error ?? warning) && (
        <div className="order-last w-full">
          <Callout tone={cancel.error ? 'bad' : 'warn'}>{cancel.error?.message ?? warning}</Callout>
        </div>
      )}
    </>
  );
}

function describeRefusals(items: PurgeOutcome[], verb: string): string | undefined {
  const refused = items.filter(({ error }) => error);
  const [first] = refused;
  return (
    first &&
    `${plural(refused.length, 'path')} of ${items.length} ${verb} be purged. ${first.clusterPath}: ${first.error?.message}`
  );
}

function BulkPurgeDialog({ clusterPaths }: { clusterPaths: string[] }): ReactNode {
  const { key, run } = write('POST /retained-data/purges', { body: { clusterPaths } });

  /** The call succeeds even if it refuses a path, and the dialog must then stay open to say so. */
  async function purge(query: PlanQuery, signal?: AbortSignal): ReturnType<typeof run> {
    const reply = await run(query, signal);
    const refusals = !query.dryRun && describeRefusals(reply.items, 'could not');
    if (refusals) throw new AppError('Conflict', refusals);
    return reply;
  }

  return (
    <ChangeDialog
      title={`Purge ${plural(clusterPaths.length, 'path')}`}
      verb="Purge"
      change={{ key, run: purge }}
      isConfirmed={({ items }) => items.some(({ error }) => !error)}
      below={(result) => {
        const refusals = result && describeRefusals(result.items, 'cannot');
        return refusals && <Callout tone="warn">{refusals}</Callout>;
      }}
    />
  );
}
