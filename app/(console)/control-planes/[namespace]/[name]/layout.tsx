import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { ControlPlaneFrame } from '@/components/control-plane/frame';
import { DeletedNotice } from '@/components/deleted/deleted-notice';
import { ContentsSummary } from '@/components/explore/contents';

export default function Layout({ children }: { children: ReactNode }): ReactNode {
  return (
    <ControlPlaneFrame contents={<ContentsSummary />} whenGone={<DeletedNotice />}>
      {children}
    </ControlPlaneFrame>
  );
}

export async function generateMetadata({ params }: { params: Promise<{ name: string }> }): Promise<Metadata> {
  return { title: (await params).name };
}
