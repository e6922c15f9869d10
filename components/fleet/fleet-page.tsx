'use client';

import { queryOptions, useQuery, useQueryClient } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import { lazy, Suspense, useCallback, useState, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import type { FleetResponse } from '@/lib/fleet/api';
import type { FirstPage } from '@/lib/fleet/first-page';
import { FIELDS, FILTER_KEYS, filterOf } from '@/lib/fleet/search';
import { withQuery } from '@/lib/paths';
import { call, callKey, send } from '../api/client';
import { useSession } from '../api/queries';
import { DownloadButton } from '../shared/export-button';
import { FleetTabs } from '../shared/fleet-tabs';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { Pager } from '../ui/pager';
import { Loaded, Loading, shownData } from '../ui/states';
import { useIsHydrated } from '../ui/use-is-hydrated';
import { BulkChanges } from './bulk-changes';
import { ColumnMenu, useColumns } from './columns';
import { FleetRows } from './fleet-rows';
import { HoldsUnknown, isNarrowed, NoMatch, RefusedView } from './left-out';
import { SearchBar } from './search-bar';
import { SelectionContext, useSelection } from './selection';
import { StatusCounts } from './status-counts';
import { changeView, useFleetView, type FleetView } from './view';

// Only someone without control planes needs these.
const Welcome = lazy(() => import('../shared/welcome').then((module) => ({ default: module.Welcome })));
const FirstControlPlane = lazy(() =>
  import('../shared/welcome').then((module) => ({ default: module.FirstControlPlane })),
);

/** While another view loads, the rows that are shown must be told from it. */
type ViewedPage = FleetResponse & { view: FleetView };

function fleetQuery(view: FleetView): ReturnType<typeof queryOptions<ViewedPage>> {
  const input = { query: new URLSearchParams(view) };
  return queryOptions<ViewedPage>({
    queryKey: [...callKey('GET /control-planes', input), 'with its view'],
    queryFn: async ({ signal }) => ({ ...(await call('GET /control-planes', input, signal)), view }),
    gcTime: 10_000,
  });
}

export function FleetPage({ first }: { first?: FirstPage }): ReactNode {
  const client = useQueryClient();
  const view = useFleetView();
  const columns = useColumns();
  const session = useSession().data;
  const denied = session?.denied.create;
  // Back brings the same props again, and by then their rows are old.
  const isHydrated = useIsHydrated();
  const [served] = useState(() => (isHydrated || !first ? undefined : { ...first.list, view }));
  const fleet = useQuery({ ...fleetQuery(view), placeholderData: (last) => last ?? served });
  // The request leaves before React draws the keystroke, and not after.
  const change = useCallback(
    (changes: FleetView) => void client.prefetchQuery(fleetQuery(changeView(changes))),
    [client],
  );
  const filter = filterOf(view);
  const selection = useSelection(JSON.stringify(filter));
  const maySelect = session ? denied === null : first?.maySelect;
  const list = shownData(fleet);
  if (list?.forbidden)
    return (
      <Page title="Control planes">
        <Card flush>
          <Suspense fallback={<Loading />}>
            <Welcome />
          </Suspense>
        </Card>
      </Page>
    );

  const invalid = isAppError(fleet.error, 'Invalid') ? fleet.error : undefined;
  const refusedKey = FILTER_KEYS.find((key) => key === invalid?.details.field);
  return (
    <Page
      title="Control planes"
      actions={
        <>
          <DownloadButton
            fileName="control-planes.csv"
            about={JSON.stringify(view)}
            request={() =>
              send('GET /control-planes.csv', {
                query: new URLSearchParams({ ...filter, ...(view.sort && { sort: view.sort }) }),
              })
            }
          >
            Export CSV
          </DownloadButton>
          <ButtonLink
            tone="primary"
            href={withQuery('/control-planes/new', { namespace: view.namespace })}
            denied={denied}
          >
            <Plus /> New control plane
          </ButtonLink>
        </>
      }
    >
      <FleetTabs />
      <div className="grid grid-cols-1 gap-2">
        <SearchBar
          fields={FIELDS}
          filter={view}
          onChange={change}
          listed={{ counts: list?.counts }}
          refusal={invalid && refusedKey && { key: refusedKey, message: invalid.message }}
        />
        <div className="flex flex-wrap gap-1">
          <StatusCounts counts={list?.counts} status={view.status} onChange={change} />
          {Boolean(list?.total) && <ColumnMenu />}
        </div>
      </div>
      <HoldsUnknown count={list?.holdsUnknown} />
      {denied === null && <BulkChanges selection={selection} filter={filter} total={list?.total ?? 0} />}
      <Card flush>
        {invalid ? (
          <RefusedView view={view} message={refusedKey ? undefined : invalid.message} onChange={change} />
        ) : (
          <Loaded query={fleet}>
            {(page) =>
              page.items.length > 0 ? (
                <SelectionContext value={maySelect ? selection : undefined}>
                  <FleetRows
                    rows={page.items}
                    columns={columns}
                    listKey={JSON.stringify(page.view)}
                    sort={view.sort}
                    onChange={change}
                  />
                  <CursorPager page={page} onMove={(cursor) => change({ cursor })} />
                </SelectionContext>
              ) : isNarrowed(page.view) ? (
                <NoMatch view={page.view} similar={page.holdsSimilar} onChange={change} />
              ) : (
                <Suspense fallback={<Loading />}>
                  <FirstControlPlane />
                </Suspense>
              )
            }
          </Loaded>
        )}
      </Card>
    </Page>
  );
}

function CursorPager({ page, onMove }: { page: FleetResponse; onMove(cursor: string | undefined): void }): ReactNode {
  const { offset, items, total, previousCursor, nextCursor } = page;
  // The first page has no cursor, so that it goes on showing whatever is first.
  const back = (cursor: string): void => onMove(offset > items.length ? cursor : undefined);
  return (
    <Pager
      offset={offset}
      shown={items.length}
      total={total}
      onPrevious={previousCursor ? () => back(previousCursor) : undefined}
      onNext={nextCursor ? () => onMove(nextCursor) : undefined}
    />
  );
}
