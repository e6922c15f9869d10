import { useState, type ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { keyOf } from '@/lib/kube/object';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { RoutingLink } from '../shared/routing-link';
import { Shortened } from '../ui/identifier';
import { OffsetPager } from '../ui/pager';
import { Loaded } from '../ui/states';
import { VerdictBadge } from './verdict';

export function RoutingRows({ way, q }: { way: string; q?: string }): ReactNode {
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
