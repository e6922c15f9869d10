import Link from 'next/link';
import type { ReactNode } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import { keyOf } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import { controlPlanePage } from '@/lib/paths';
import { useCall } from '../api/client';
import { ExpiryNote } from '../shared/expiry-note';
import { RowStatus } from '../shared/row-status';
import { buttonClass } from '../ui/button';
import { Shortened } from '../ui/identifier';
import { Loaded } from '../ui/states';
import { Section } from './section';

const SHOWN = 10;

export function OwnControlPlanes({ total }: { total: number }): ReactNode {
  const fleet = useCall('GET /control-planes', { query: { sort: 'age', limit: SHOWN } });
  const more = { name: total > SHOWN ? `All ${count(total)}` : 'Search and filter', href: '/control-planes' };
  return (
    <Section title={total > SHOWN ? 'Your newest control planes' : 'Your control planes'} more={more}>
      <Loaded query={fleet}>
        {({ items }) => (
          <ul className="-mt-3 divide-y">
            {items.map((row) => (
              <Row key={keyOf(row)} row={row} />
            ))}
          </ul>
        )}
      </Loaded>
    </Section>
  );
}

function Row({ row }: { row: FleetRow }): ReactNode {
  const page = controlPlanePage(row);
  return (
    <li className="grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 py-2.5 sm:grid-cols-[minmax(0,3fr)_minmax(0,2fr)_5rem]">
      <div className="grid grid-cols-1">
        <Link
          href={page}
          prefetch={false}
          className="flex max-w-full min-w-0 justify-self-start rounded font-medium hover:text-accent"
        >
          <Shortened value={row.name} />
        </Link>
        <p className="flex flex-wrap gap-x-3 text-xs text-muted">
          <Shortened value={row.namespace} />
          <span className="empty:hidden">
            <ExpiryNote {...row} />
          </span>
        </p>
      </div>
      <div className="min-w-0 max-sm:order-last max-sm:col-span-2">
        <RowStatus {...row} />
      </div>
      {row.ready && (
        <Link
          href={`${page}/access`}
          prefetch={false}
          aria-label={`Connect to ${keyOf(row)}`}
          className={buttonClass()}
        >
          Connect
        </Link>
      )}
    </li>
  );
}
