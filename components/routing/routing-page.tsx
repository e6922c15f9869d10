'use client';

import { useState, type ReactNode } from 'react';
import { count } from '@/lib/numbers';
import type { RoutingOverview } from '@/lib/routing/api';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { CatchingUp } from '../shared/catching-up';
import { Causes } from '../shared/causes';
import { Page } from '../shared/page';
import { Card } from '../ui/card';
import { SearchBox } from '../ui/search-box';
import { EmptyState, Loaded, NoAccess } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { TraceCard } from './trace-card';
import { NotProbed, VerdictCounts } from './verdict';
import { RoutingPicture } from './routing-picture';
import { RoutingRows } from './routing-rows';

export function RoutingPage(): ReactNode {
  const [{ q }, setView] = useUrlState<'q'>();
  const overview = useCall('GET /routing', { query: { q } }, POLLED);
  const counts = overview.data && (
    <div className="flex items-baseline gap-3 pr-2.5">
      <VerdictCounts counts={overview.data.counts} />
      <NotProbed />
    </div>
  );
  return (
    <Page
      title="Routing"
      description="How each control plane's external URL reaches it. Its own Routing tab has its other URLs too."
    >
      <CatchingUp stale={overview.data?.stale} />
      <Causes causes={overview.data?.causes} />
      <SearchBox placeholder="Search names, tenants and URLs" value={q} onChange={(text) => setView({ q: text })} />
      <Card title="Ways in" action={counts} flush>
        <Loaded query={overview}>{(data) => <RouteGroups overview={data} q={q} />}</Loaded>
      </Card>
      <TraceCard />
    </Page>
  );
}

function RouteGroups({
  overview: { ways, totalWays, forbidden },
  q,
}: {
  overview: RoutingOverview;
  q?: string;
}): ReactNode {
  const [wanted, choose] = useState<string>();
  const chosen = ways.find(({ id }) => id === wanted) ?? ways[0];
  if (forbidden) return <NoAccess />;
  if (!chosen) return <EmptyState title={q ? 'No control plane matches' : 'No control planes yet'} />;
  return (
    <>
      <RoutingPicture ways={ways} chosen={chosen.id} onChoose={choose} />
      {totalWays > ways.length && (
        <p className="border-t px-4 py-2 text-xs text-muted">
          These are {ways.length} of {count(totalWays)} groups. Search to find the others.
        </p>
      )}
      <h3 className="border-t px-4 py-2.5 font-medium wrap-anywhere">
        Control planes{' '}
        {chosen.hosts ? (
          <>
            at <code>{chosen.hosts}</code>
          </>
        ) : (
          'with no URL'
        )}
      </h3>
      <RoutingRows key={`${chosen.id} ${q}`} way={chosen.id} q={q} />
    </>
  );
}
