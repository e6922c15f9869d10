'use client';

import { CircleCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import type { RoutingOverview } from '@/lib/routing/api';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { CatchingUp, Causes } from '../shared/causes';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Form, Input, SearchBox } from '../ui/field';
import { Shortened } from '../ui/identifier';
import { OffsetPager } from '../ui/pager';
import { EmptyState, Loaded, NoAccess } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { HopDiagram } from './hop-diagram';
import { RoutingLink } from './links';
import { AnyProxyRoute } from './proxy-route';
import { RoutingPicture } from './routing-picture';
import { NotProbed, VerdictBadge, VerdictCounts } from './verdict';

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
      description="Follow kubectl to a control plane, find out where a URL leads, and see which external URLs are broken."
    >
      <CatchingUp stale={overview.data?.stale} />
      <Causes causes={overview.data?.causes} />
      <AnyProxyRoute />
      <TraceCard />
      <SearchBox placeholder="Search names, tenants and URLs" value={q} onChange={(text) => setView({ q: text })} />
      <Card title="Ways in" action={counts} flush>
        <Loaded query={overview}>{(data) => <RouteGroups {...data} q={q} />}</Loaded>
      </Card>
    </Page>
  );
}

function RouteGroups({ ways, totalWays, forbidden, q }: RoutingOverview & { q?: string }): ReactNode {
  const [wanted, choose] = useState<string>();
  const [showsHealthy, setShowsHealthy] = useState(false);
  const troubled = ways.filter(({ counts, total }) => counts.ok < total);
  const foldable = troubled.length > 0 ? ways.length - troubled.length : 0;
  // The group whose control planes are being read stays, even once it has become healthy.
  const shown = ways.filter((way) => foldable === 0 || showsHealthy || troubled.includes(way) || way.id === wanted);
  const chosen = shown.find(({ id }) => id === wanted) ?? shown[0];
  if (forbidden) return <NoAccess />;
  if (!chosen) return <EmptyState title={q ? 'No control plane matches' : 'No control planes yet'} aboutFleet />;
  return (
    <>
      <RoutingPicture ways={shown} chosen={chosen.id} onChoose={choose} />
      {(showsHealthy ? foldable > 0 : shown.length < ways.length) && (
        <div className="px-4 pb-3">
          <Button tone="quiet" aria-expanded={showsHealthy} onClick={() => setShowsHealthy(!showsHealthy)}>
            <CircleCheck className="text-good" />
            {showsHealthy ? 'Hide the healthy groups' : `Show ${plural(ways.length - shown.length, 'healthy group')}`}
          </Button>
        </div>
      )}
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

function RoutingRows({ way, q }: { way: string; q?: string }): ReactNode {
  const [offset, setOffset] = useState(0);
  const page = useCall('GET /routing/control-planes', { query: { way, q, offset, limit: DEFAULT_PAGE_SIZE } }, POLLED);
  return (
    <Loaded query={page}>
      {({ items, total }) => (
        <div className="bg-canvas">
          <ul aria-label="Control planes">
            {items.map(({ url, verdict, reason, ...ref }) => (
              <li
                key={keyOf(ref)}
                className="grid grid-cols-1 items-baseline gap-x-3 border-t px-4 py-2 lg:grid-cols-[6rem_minmax(0,1fr)_minmax(0,2fr)]"
              >
                <VerdictBadge verdict={verdict} />
                <RoutingLink to={ref} />
                <div className="min-w-0 text-muted">
                  {url && <Shortened value={url} />}
                  {reason && <p className="wrap-anywhere text-ink">{reason}</p>}
                </div>
              </li>
            ))}
          </ul>
          <OffsetPager offset={offset} total={total} onMove={setOffset} />
        </div>
      )}
    </Loaded>
  );
}

function TraceCard(): ReactNode {
  // Kept out of the page's own URL, since what is pasted here may hold a token.
  const [url, setUrl] = useState('');
  // An answer is shown only beneath the URL that it is about.
  const [isAsked, setAsked] = useState(false);
  const trace = useCall('POST /routing/traces', isAsked ? { body: { url } } : null, {
    gcTime: 0,
    refetchInterval: false,
    meta: { follows: 'nothing' },
  });
  return (
    <Card title="Trace a URL">
      <Form className="flex gap-2" onSubmit={() => (isAsked ? trace.refetch() : setAsked(true))}>
        <Input
          aria-label="URL to trace"
          placeholder="Paste a URL, such as the server in your kubeconfig"
          value={url}
          onChange={({ target }) => {
            setUrl(target.value);
            setAsked(false);
          }}
        />
        <Button type="submit" tone="primary" disabled={url.trim() === ''}>
          Trace
        </Button>
      </Form>
      {trace.isFetching && <p className="text-muted">Tracing…</p>}
      {trace.error && <Callout tone="bad">{trace.error.message}</Callout>}
      {trace.isSuccess && !trace.isFetching && (
        <>
          <div role="status" className="flex flex-wrap items-baseline gap-x-3 gap-y-1">
            <VerdictBadge verdict={trace.data.verdict} />
            {!trace.data.probed && <NotProbed />}
            {trace.data.controlPlanes.length > 0 && <span>It leads to</span>}
            {trace.data.controlPlanes.map((ref) => (
              <RoutingLink key={keyOf(ref)} to={ref} />
            ))}
          </div>
          <HopDiagram hops={trace.data.hops} showsValues={trace.data.hops[0]?.kind === 'front'} />
        </>
      )}
    </Card>
  );
}
