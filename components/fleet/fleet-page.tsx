'use client';

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Lock, Plus, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetResponse } from '@/lib/fleet/api';
import { withQuery } from '@/lib/paths';
import { call, callKey } from '../api/client';
import { useSession } from '../api/queries';
import { FirstControlPlane } from '../shared/first-control-plane';
import { FleetTabs } from '../shared/fleet-tabs';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { ButtonLink } from '../ui/button-link';
import { Card } from '../ui/card';
import { Pager } from '../ui/pager';
import { EmptyState, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { FILTERS, Filters, StatusCounts, type FleetView, type FleetViewKey } from './filters';
import { FleetRows } from './fleet-rows';

export function FleetPage(): ReactNode {
  const [view, setView] = useUrlState<FleetViewKey>();
  const denied = useSession().data?.denied.create;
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

  return (
    <Page
      title="Control planes"
      actions={
        <ButtonLink
          tone="primary"
          href={withQuery('/control-planes/new', { namespace: view.namespace })}
          denied={denied}
        >
          <Plus /> New control plane
        </ButtonLink>
      }
    >
      <FleetTabs />
      <StatusCounts counts={fleet.data?.counts} status={view.status} onChange={change} />
      <Filters view={view} onChange={change} />
      <Card flush>
        <Loaded query={fleet}>
          {(page) =>
            page.items.length === 0 ? (
              <NoRows forbidden={page.forbidden} view={page.view} onChange={change} />
            ) : (
              <>
                <FleetRows
                  rows={page.items}
                  listKey={JSON.stringify(page.view)}
                  sort={view.sort}
                  onSort={(sort) => change({ sort })}
                />
                <CursorPager page={page} onMove={(cursor) => change({ cursor })} />
              </>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function NoRows({
  forbidden,
  view,
  onChange,
}: {
  forbidden: boolean;
  view: FleetView;
  onChange(changes: FleetView): void;
}): ReactNode {
  if (forbidden) {
    return (
      <EmptyState icon={Lock} title="You do not have access to any namespace">
        Ask an owner to bind you to planedeck-viewer or planedeck-editor. This page fills in as soon as they do.
      </EmptyState>
    );
  }
  if (!view.cursor && !FILTERS.some((filter) => view[filter])) return <FirstControlPlane />;
  return (
    <EmptyState icon={SearchX} title="No control plane matches">
      <Button onClick={() => onChange(Object.fromEntries(FILTERS.map((filter) => [filter, undefined])))}>
        Show all
      </Button>
    </EmptyState>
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
