import type { ReactNode } from 'react';
import { Tabs } from '../ui/tabs';

const TABS = [
  { name: 'Fleet', href: '/control-planes' },
  { name: 'Recently deleted', href: '/control-planes/deleted' },
];

export function FleetTabs(): ReactNode {
  return <Tabs label="Control planes" tabs={TABS} />;
}
