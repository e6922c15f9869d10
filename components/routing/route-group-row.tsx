import { ArrowRight, ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import type { RouteGroupSummary } from '@/lib/routing/api';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { RoutingLink } from '../shared/routing-link';
import { Shortened } from '../ui/identifier';
import { OffsetPager } from '../ui/pager';
import { Loaded } from '../ui/states';
import { VerdictBadge, VerdictCounts } from './verdict';

const NO_ENTRY = {
  Gateway: 'Not shown to you',
  Ingress: 'Not shown to you',
  Direct: 'No gateway',
  Unrouted: 'Nothing known',
};

export function RouteGroupRow({ way, q }: { way: RouteGroupSummary; q?: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const arrow = <ArrowRight aria-hidden className="size-3.5 text-muted max-lg:hidden" />;
  const isDirect = way.via === 'Direct';
  return (
    <li>
      <button
        type="button"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
        className="group grid w-full grid-cols-1 items-center gap-x-3 gap-y-2 px-4 py-2.5 text-left -outline-offset-2 hover:bg-raised/60 lg:grid-cols-[minmax(0,1fr)_auto_minmax(0,1fr)_auto_minmax(0,1.3fr)_15rem]"
      >
        <Stop title="Hostnames" value={way.hosts} otherwise="No URL" />
        {arrow}
        <Stop title={way.via} value={way.entry} otherwise={NO_ENTRY[way.via]} />
        {arrow}
        <Stop title="Backend" value={way.backend} otherwise={isDirect ? 'The shared API server' : 'Not reached'} />
        <span className="flex items-center justify-between gap-2 lg:justify-end">
          <VerdictCounts counts={way.counts} />
          <ChevronRight aria-hidden className="size-4 shrink-0 text-muted group-aria-expanded:rotate-90" />
        </span>
      </button>
      {open && <RoutingRows key={q} way={way.id} q={q} />}
    </li>
  );
}

function Stop({ title, value, otherwise }: { title: string; value: string; otherwise: string }): ReactNode {
  return (
    <span className="grid min-w-0 grid-cols-1">
      <span className="text-xs text-muted">{title}</span>
      {value ? <Shortened value={value} /> : <span className="text-muted">{otherwise}</span>}
    </span>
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
