import type { ReactNode } from 'react';
import { LineageCard } from '@/components/blueprints/lineage-card';
import { Overview } from '@/components/control-plane/overview';

export default function OverviewPage(): ReactNode {
  return <Overview lineage={<LineageCard />} />;
}
