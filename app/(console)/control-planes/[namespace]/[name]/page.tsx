import type { ReactNode } from 'react';
import { AccessSummary } from '@/components/access/access-summary';
import { ConnectCard } from '@/components/access/connect-card';
import { AddonsCard } from '@/components/addons/addons-card';
import { LineageCard } from '@/components/blueprints/lineage-card';
import { Overview } from '@/components/control-plane/overview';
import { ControllersCard } from '@/components/controllers/controllers-card';
import { ContentsCard } from '@/components/explore/contents';
import { ControlPlaneFindings } from '@/components/findings/finding-list';
import { RequestsCard } from '@/components/usage/requests-card';

export default function OverviewPage(): ReactNode {
  return (
    <Overview
      findings={<ControlPlaneFindings pressingOnly />}
      connect={<ConnectCard />}
      contents={<ContentsCard />}
      controllers={<ControllersCard />}
      addons={<AddonsCard />}
      access={<AccessSummary />}
      requests={<RequestsCard />}
      lineage={<LineageCard />}
    />
  );
}
