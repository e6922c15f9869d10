import type { ReactNode } from 'react';
import { ControlPlaneFindings } from '@/components/findings/finding-list';
import { RoutingTab } from '@/components/routing/routing-tab';

export default function RoutingPage(): ReactNode {
  return <RoutingTab findings={<ControlPlaneFindings />} />;
}
