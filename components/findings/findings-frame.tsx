import type { ReactNode } from 'react';
import { Page } from '../shared/page';
import { Tabs } from '../ui/tabs';

const TABS = [
  { name: 'Findings', href: '/findings' },
  { name: 'Retained data', href: '/findings/retained' },
];

export function FindingsFrame({ children }: { children: ReactNode }): ReactNode {
  return (
    <Page
      title="Findings"
      description="Problems that could make control planes collide or stop working, including control planes made outside Planedeck."
    >
      <Tabs label="Findings" tabs={TABS} />
      {children}
    </Page>
  );
}
