'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { withQuery } from '@/lib/paths';
import { USAGE_DAYS } from '@/lib/usage/days';
import { useCall } from '../api/client';
import { useControlPlane } from '../shared/control-plane-context';
import { Facts } from '../ui/card';
import { Section } from '../ui/section';
import { RelativeTime } from '../ui/time';
import { Amount } from './amount';
import { FIGURES, REFRESH_MS } from './figures';

const SHOWN = FIGURES.filter(({ field }) => field === 'requests' || field === 'errors');

/** Someone who may get this control plane, but not list its tenant's, has no usage to see. */
export function RequestsSection(): ReactNode {
  const { namespace, name } = useControlPlane();
  const query = { namespace: namespace || undefined, name };
  const { data } = useCall(
    'GET /usage',
    { query },
    { refetchInterval: ({ state }) => state.data !== undefined && REFRESH_MS },
  );
  const row = data?.items.find((each) => !each.deleted && each.namespace === (namespace ?? ''));
  if (!row) return null;
  return (
    <Section
      title={`Through the proxy in ${USAGE_DAYS} days`}
      action={
        <Link prefetch={false} className="link" href={withQuery('/usage', { ...query, sort: '-requests' })}>
          See by day
        </Link>
      }
    >
      <Facts
        facts={{
          ...Object.fromEntries(
            SHOWN.map((figure) => [figure.title, <Amount key={figure.field} of={row} figure={figure} />]),
          ),
          ...(row.countedAt && { Counted: <RelativeTime at={row.countedAt} /> }),
        }}
      />
    </Section>
  );
}
