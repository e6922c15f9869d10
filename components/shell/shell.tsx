'use client';

import clsx from 'clsx';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { useLiveQueries } from '../api/use-live-queries';
import { Logo } from '../ui/logo';
import { useOwnCluster } from '../ui/own-cluster';
import { ClusterBar } from './cluster-bar';
import { Identity } from './identity';
import { Navigation } from './navigation';

export function Shell({ search, overlay, children }: Record<'search' | 'overlay' | 'children', ReactNode>): ReactNode {
  useLiveQueries();
  const isNamed = useOwnCluster() !== undefined;
  return (
    <div className="min-h-dvh md:grid md:grid-cols-[13.5rem_minmax(0,1fr)]">
      <a href="#content" className="sr-only z-40 rounded bg-surface focus:not-sr-only focus:fixed focus:p-2">
        Skip to content
      </a>
      <header className="sticky top-0 z-30 flex gap-x-3 gap-y-2 bg-surface px-3 py-2 max-md:flex-wrap max-md:items-center max-md:border-b md:h-dvh md:flex-col md:gap-4 md:border-r md:py-3">
        <ClusterBar />
        <Link href="/control-planes" prefetch={false} className={clsx('flex rounded px-1', isNamed && 'md:hidden')}>
          <Logo />
        </Link>
        {search}
        <Navigation />
        <Identity />
      </header>
      <main id="content">{children}</main>
      {overlay}
    </div>
  );
}
