'use client';

import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Session } from '@/lib/contract/session';
import type { Overview } from '@/lib/fleet/api';
import { fleetDoubt } from '@/lib/migration/doubt';
import { tenantPath, withQuery } from '@/lib/paths';
import { useCall } from '../api/client';
import { useSession } from '../api/queries';
import { LatestActivity } from '../shared/activity-list';
import { Page } from '../shared/page';
import { FirstControlPlane, Welcome } from '../shared/welcome';
import { ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { Loaded } from '../ui/states';
import { Attention } from './attention';
import { Health, Shares } from './charts';
import { OwnControlPlanes } from './own-control-planes';
import { Section } from './section';

/** It reads the whole fleet, so it does not follow every change. */
const REFRESH_MS = 5_000;

export function OverviewPage(): ReactNode {
  const overview = useCall('GET /overview', {}, { refetchInterval: REFRESH_MS });
  const session = useSession();
  const create = session.data?.platformAdmin === false && Boolean(overview.data?.total) && (
    <ButtonLink href="/control-planes/new" tone="primary" denied={session.data.denied.create}>
      <Plus /> New control plane
    </ButtonLink>
  );
  return (
    <Page title="Overview" actions={create}>
      <Loaded query={session}>
        {(known) => <Loaded query={overview}>{(data) => <Contents overview={data} session={known} />}</Loaded>}
      </Loaded>
    </Page>
  );
}

function Contents({ overview, session }: { overview: Overview; session: Session }): ReactNode {
  const { platformAdmin } = session;
  const doubt = fleetDoubt(session);
  const attention = <Attention overview={overview} isPlatformTeam={platformAdmin} doubt={doubt} />;
  if (overview.forbidden)
    return (
      <Card flush>
        <Welcome />
      </Card>
    );
  // The platform itself can have faults while the fleet is empty.
  if (overview.total === 0)
    return (
      <>
        {platformAdmin && attention}
        {!(platformAdmin && doubt) && (
          <Card flush>
            <FirstControlPlane />
          </Card>
        )}
      </>
    );
  const activity = (
    <Section title="Recent activity" more={{ name: 'History', href: '/activity' }}>
      <div className="-mt-3 [&_li]:px-0">
        <LatestActivity limit={platformAdmin ? 8 : 6} />
      </div>
    </Section>
  );
  return (
    <div className="grid grid-cols-1 items-start gap-x-10 gap-y-8 xl:grid-cols-[minmax(0,2fr)_minmax(0,1fr)]">
      <div className="grid grid-cols-1 gap-8">
        <div className="grid grid-cols-1 gap-4">{attention}</div>
        {platformAdmin ? activity : <OwnControlPlanes total={overview.total} />}
      </div>
      <div className="grid grid-cols-1 gap-8">{platformAdmin ? <Charts overview={overview} /> : activity}</div>
    </div>
  );
}

function Charts({ overview: { total, counts, byTenant, byClass, tenants } }: { overview: Overview }): ReactNode {
  const fleetWhere = (filter: object): string => withQuery('/control-planes', filter);
  return (
    <>
      <Section title="Health" more={{ name: 'See usage', href: '/usage' }}>
        <Health total={total} counts={counts} />
      </Section>
      <Section title="By tenant">
        <Shares
          breakdown={byTenant}
          none="No tenant"
          linkTo={(name) => (tenants.includes(name) ? tenantPath(name) : fleetWhere({ namespace: name }))}
        />
      </Section>
      <Section title="By class">
        <Shares breakdown={byClass} none="No class" linkTo={(name) => fleetWhere({ class: name })} />
      </Section>
    </>
  );
}
