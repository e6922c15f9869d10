'use client';

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetResponse } from '@/lib/fleet/api';
import { withQuery } from '@/lib/paths';
import { call, callKey, send } from '../api/client';
import { useSession } from '../api/queries';
import { DownloadButton } from '../shared/export-button';
import { FirstControlPlane, Welcome } from '../shared/welcome';
import { FleetTabs } from '../shared/fleet-tabs';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { Pager } from '../ui/pager';
import { Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { BulkBar } from './bulk-bar';
import { ColumnMenu, useColumns } from './columns';
import { filterOf, Filters, StatusCounts, type FleetView, type FleetViewKey } from './filters';
import { FleetRows } from './fleet-rows';
import { HoldsUnknown, isNarrowed, NoMatch } from './left-out';
import { SelectionContext, useSelection } from './selection';

export function FleetPage(): ReactNode {
  const [view, setView] = useUrlState<FleetViewKey>();
  const [columns, chooseColumns] = useColumns();
  const session = useSession().data;
  const denied = session?.denied.create;
  const input = { query: new URLSearchParams(view) };
  const fleet = useQuery({
    // While another view loads, the rows that are shown must be told from it.
    queryKey: [...callKey('GET /control-planes', input), 'with its view'],
    queryFn: async ({ signal }) => ({ ...(await call('GET /control-planes', input, signal)), view }),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  // A cursor is a place in one list, and means nothing in another.
  const change = (changes: FleetView): void => setView({ cursor: undefined, ...changes });
  const filter = filterOf(view);
  const selection = useSelection(JSON.stringify(filter), fleet.data?.items ?? []);
  if (fleet.data?.forbidden)
    return (
      <Page title="Control planes">
        <Card flush>
          <Welcome />
        </Card>
      </Page>
    );

  return (
    <Page
      title="Control planes"
      actions={
        <>
          <DownloadButton
            fileName="control-planes.csv"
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
      <div className="flex flex-wrap justify-between gap-2">
        <StatusCounts counts={fleet.data?.counts} status={view.status} onChange={change} />
        {Boolean(fleet.data?.total) && <ColumnMenu onChoose={chooseColumns} />}
      </div>
      <Filters view={view} onChange={change} />
      <HoldsUnknown count={fleet.data?.holdsUnknown} />
      {denied === null && <BulkBar selection={selection} filter={filter} total={fleet.data?.total ?? 0} />}
      <Card flush>
        <Loaded query={fleet}>
          {(page) =>
            page.items.length === 0 ? (
              isNarrowed(page.view) ? (
                <NoMatch view={page.view} similar={page.holdsSimilar} onChange={change} />
              ) : (
                <FirstControlPlane />
              )
            ) : (
              <SelectionContext value={denied === null ? selection : undefined}>
                <FleetRows
                  rows={page.items}
                  columns={columns}
                  listKey={JSON.stringify(page.view)}
                  sort={view.sort}
                  onSort={(sort) => change({ sort })}
                />
                <CursorPager page={page} onMove={(cursor) => change({ cursor })} />
              </SelectionContext>
            )
          }
        </Loaded>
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
