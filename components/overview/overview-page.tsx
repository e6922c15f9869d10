'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Overview } from '@/lib/fleet/api';
import { tenantPath, withQuery } from '@/lib/paths';
import { useCall } from '../api/client';
import { LatestActivity } from '../shared/activity-list';
import { FirstControlPlane, Welcome } from '../shared/welcome';
import { Page } from '../shared/page';
import { Card } from '../ui/card';
import { Loaded } from '../ui/states';
import { Attention } from './attention';
import { Health, Shares } from './charts';

/** It reads the whole fleet, so it does not follow every change. */
const REFRESH_MS = 5_000;

export function OverviewPage(): ReactNode {
  const overview = useCall('GET /overview', {}, { refetchInterval: REFRESH_MS });
  return (
    <Page title="Overview">
      {overview.data?.forbidden === false && <Attention failing={overview.data.counts.failing} />}
      <Loaded query={overview}>
        {(data) =>
          data.total > 0 ? (
            <Panels overview={data} />
          ) : (
            <Card flush>{data.forbidden ? <Welcome /> : <FirstControlPlane />}</Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function Panels({ overview: { total, counts, byTenant, byClass, tenants } }: { overview: Overview }): ReactNode {
  const fleetWhere = (filter: object): string => withQuery('/control-planes', filter);
  return (
    <div className="grid grid-cols-1 gap-4 lg:grid-cols-2">
      <div className="lg:col-span-2">
        <Card
          title="Health"
          action={
            <Link href="/usage" className="mr-2.5 link">
              See usage
            </Link>
          }
        >
          <Health total={total} counts={counts} />
        </Card>
      </div>
      <Card title="By tenant">
        <Shares
          breakdown={byTenant}
          none="No tenant"
          linkTo={(name) => (tenants.includes(name) ? tenantPath(name) : fleetWhere({ namespace: name }))}
        />
      </Card>
      <Card title="By class">
        <Shares breakdown={byClass} none="No class" linkTo={(name) => fleetWhere({ class: name })} />
      </Card>
      <div className="lg:col-span-2">
        <Card title="Recent activity" flush>
          <LatestActivity limit={8} />
        </Card>
      </div>
    </div>
  );
}
