import type { ReactNode } from 'react';
import { useSession } from '../api/queries';
import { Tabs } from '../ui/tabs';

const TABS = [
  { name: 'One person', href: '/access' },
  { name: 'Everyone, with history', href: '/access/history' },
];

export function AccessTabs(): ReactNode {
  return useSession().data?.platformAdmin && <Tabs label="Views of access" tabs={TABS} />;
}
