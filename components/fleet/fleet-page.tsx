'use client';

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChevronLeft, ChevronRight, Lock, Plus, SearchX } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import type { FleetResponse } from '@/lib/api/responses';
import { api, withQuery } from '../api/client';
import { useSession } from '../api/queries';
import { Page } from '../shell/page';
import { Button, buttonClass } from '../ui/button';
import { Card } from '../ui/card';
import { EmptyState, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { FILTERS, Filters, StatusCounts, type FleetView, type FleetViewKey } from './filters';
import { FirstControlPlane } from './first-control-plane';
import { FleetRows } from './fleet-rows';

export function FleetPage(): ReactNode {
  const [view, setView] = useUrlState<FleetViewKey>();
  const fleet = useQuery({
    queryKey: ['fleet', view],
    queryFn: async ({ signal }) => ({
      ...(await api<FleetResponse>('/control-planes', { query: view, signal })),
      view,
    }),
    placeholderData: keepPreviousData,
    gcTime: 10_000,
  });
  // A cursor is a place in one list, and means nothing in another.
  const change = (changes: FleetView): void => setView({ cursor: undefined, ...changes });

  return (
    <Page title="Control planes" actions={<CreateLink namespace={view.namespace} />}>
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
                <Pager page={page} onMove={(cursor) => change({ cursor })} />
              </>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function CreateLink({ namespace }: { namespace?: string }): ReactNode {
  const denied = useSession().data?.denied.create;
  const content = (
    <>
      <Plus /> New control plane
    </>
  );
  return denied ? (
    <Button tone="primary" denied={denied}>
      {content}
    </Button>
  ) : (
    <Link href={withQuery('/control-planes/new', { namespace })} prefetch={false} className={buttonClass('primary')}>
      {content}
    </Link>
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

function Pager({ page, onMove }: { page: FleetResponse; onMove(cursor: string | undefined): void }): ReactNode {
  const { offset, items, total, previousCursor, nextCursor } = page;
  const [first, last, all] = [offset + 1, offset + items.length, total].map((count) => count.toLocaleString('en'));
  return (
    <div className="flex items-center gap-1 border-t py-1.5 pr-1.5 pl-4">
      <p role="status" className="mr-auto text-xs text-muted tabular-nums">
        {first}–{last} of {all}
      </p>
      <Button
        tone="quiet"
        disabled={!previousCursor}
        onClick={() => onMove(offset > items.length ? (previousCursor ?? undefined) : undefined)}
      >
        <ChevronLeft /> Previous
      </Button>
      <Button tone="quiet" disabled={!nextCursor} onClick={() => onMove(nextCursor ?? undefined)}>
        Next <ChevronRight />
      </Button>
    </div>
  );
}
