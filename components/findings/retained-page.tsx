'use client';

import { Link2, Trash2, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { RetainedPage as RetainedList } from '@/lib/findings/api';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import { call, useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { useAction } from '../api/use-action';
import { write } from '../api/use-change';
import { Button, ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { Identifier } from '../ui/identifier';
import { OffsetPager } from '../ui/pager';
import { ChangeDialog } from '../ui/change-dialog';
import { SearchBox } from '../ui/search-box';
import { EmptyState, Loaded, NoAccess } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { useUrlState } from '../ui/use-url-state';
import { BulkPurgeDialog } from './bulk-purge-dialog';
import { FindingsFrame } from './findings-frame';

export function RetainedPage(): ReactNode {
  const [{ q, offset = '0' }, setView] = useUrlState<'q' | 'offset'>();
  const query = { q, offset: Number(offset), limit: DEFAULT_PAGE_SIZE };
  const retained = useCall('GET /retained-data', { query }, POLLED);
  const [purging, setPurging] = useState<string>();
  const [bulk, setBulk] = useState<string[]>();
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
          <Button onClick={() => setBulk(chosen)}>
            <Trash2 /> Purge {plural(chosen.length, 'path')}
          </Button>
        )}
      </div>
      <CloseDialog value={() => setBulk(undefined)}>{bulk && <BulkPurgeDialog clusterPaths={bulk} />}</CloseDialog>
      <Card flush>
        <Loaded query={retained}>
          {({ items, total, denied, forbidden }) => (
            <>
              {forbidden && <NoAccess />}
              {!forbidden && total === 0 && (
                <EmptyState title={q ? 'No retained data matches' : 'No retained data'}>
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
                    onPurge={() => setPurging(item.clusterPath)}
                  />
                ))}
              </ul>
              <OffsetPager offset={query.offset} total={total} onMove={(next) => setView({ offset: String(next) })} />
            </>
          )}
        </Loaded>
      </Card>
      <CloseDialog value={() => setPurging(undefined)}>
        {purging && (
          <ChangeDialog
            title="Purge retained data"
            verb="Purge"
            whileBusy={!retained.data?.denied && <CallOff clusterPath={purging} />}
            change={write('POST /retained-data/{clusterPath}/purge', { params: { clusterPath: purging } })}
          >
            <p>
              Planedeck gives the path to a temporary control plane under Destroy and deletes it, so that the operator
              erases the data. That takes some seconds.
            </p>
          </ChangeDialog>
        )}
      </CloseDialog>
    </FindingsFrame>
  );
}

function RetainedRow({
  item,
  denied,
  isTicked,
  onTick,
  onPurge,
}: {
  item: RetainedList['items'][number];
  denied: string | null;
  /** Undefined if it cannot be chosen. */
  isTicked?: boolean;
  onTick(isOn: boolean): void;
  onPurge(): void;
}): ReactNode {
  const { clusterPath, namespace, name, claimedAt, underDestroy, purging, awaitsRelink, reattachDenied } = item;
  const form = withQuery('/control-planes/new', { clusterPath, reattach: 'yes', namespace, name });
  return (
    <li className="flex flex-wrap items-center gap-2 px-4 py-2.5">
      {isTicked !== undefined && <Checkbox aria-label={`Select ${clusterPath}`} value={isTicked} onChange={onTick} />}
      <div className="min-w-0 flex-1 basis-64">
        <p className="font-medium">
          <Identifier value={clusterPath} />
        </p>
        <p className="text-xs wrap-anywhere text-muted">
          {purging ? 'Being purged through' : 'Left by'}{' '}
          <span className="font-mono">{keyOf(item) || 'someone, whose claim is unreadable'}</span>, claimed{' '}
          <RelativeTime at={claimedAt} />
          {underDestroy && !purging && '. It was deleted under Destroy, but Planedeck did not see that end.'}
        </p>
      </div>
      <ButtonLink denied={reattachDenied} href={form}>
        <Link2 /> Reattach
      </ButtonLink>
      <CallOff clusterPath={clusterPath} denied={denied} hidden={!purging} />
      <Button denied={item.purgeDenied} onClick={onPurge}>
        <Trash2 /> {purging ? 'Finish purging' : 'Purge'}
      </Button>
      {awaitsRelink && (
        <div className="w-full">
          <Callout tone="warn">
            {namespace} has been made again. If it was restored, a relink on the Status page gives it this data back, so
            do not purge it.
          </Callout>
        </div>
      )}
    </li>
  );
}

/** When hidden, it still says what came of it. */
function CallOff({
  clusterPath,
  denied,
  hidden,
}: {
  clusterPath: string;
  denied?: string | null;
  hidden?: boolean;
}): ReactNode {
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
