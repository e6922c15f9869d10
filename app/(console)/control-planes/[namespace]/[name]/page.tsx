import type { ReactNode } from 'react';
import { AccessSummary } from '@/components/access/access-summary';
import { ConnectCard } from '@/components/access/connect-card';
import { LineageCard } from '@/components/blueprints/lineage-card';
import { Overview } from '@/components/control-plane/overview';
import { ContentsCard } from '@/components/explore/contents';
import { ControlPlaneFindings } from '@/components/findings/finding-list';

export default function OverviewPage(): ReactNode {
  return (
    <Overview
      findings={<ControlPlaneFindings pressingOnly />}
      connect={<ConnectCard />}
      contents={<ContentsCard />}
      access={<AccessSummary />}
      lineage={<LineageCard />}
    />
  );
}
