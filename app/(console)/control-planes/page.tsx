import { headers } from 'next/headers';
import type { ReactNode } from 'react';
import { FleetPage } from '@/components/fleet/fleet-page';
import { FIRST_PAGE_HEADER, type FirstPage } from '@/lib/fleet/first-page';

export const metadata = { title: 'Control planes' };

export default async function Page(): Promise<ReactNode> {
  const told = (await headers()).get(FIRST_PAGE_HEADER);
  return <FleetPage first={told ? (JSON.parse(told) as FirstPage) : undefined} />;
}
