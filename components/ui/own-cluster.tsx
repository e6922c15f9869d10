'use client';

import clsx from 'clsx';
import { Server } from 'lucide-react';
import { createContext, use, type ComponentProps, type ReactNode } from 'react';
import type { OwnCluster } from '@/lib/links/own';
import { Shortened } from './identifier';

const OwnClusterContext = createContext<OwnCluster | undefined>(undefined);

export function OwnClusterProvider({ cluster, children }: { cluster?: OwnCluster; children: ReactNode }): ReactNode {
  return <OwnClusterContext value={cluster}>{children}</OwnClusterContext>;
}

/** Undefined without `--name`. It comes with the page, so it is known before a sign-in and during an outage. */
export function useOwnCluster(): OwnCluster | undefined {
  return use(OwnClusterContext);
}

/** Words such as " in prod" to end a sentence with, or none without `--name`. */
export function useInCluster(): string {
  const cluster = useOwnCluster();
  return cluster ? ` in ${cluster.name}` : '';
}

/** A bar in this cluster's colour with its name, and then `children`. Without `--name` there is none. */
export function ClusterBand({ className, children, ...props }: ComponentProps<'div'>): ReactNode {
  const cluster = useOwnCluster();
  if (!cluster) return null;
  return (
    <div
      {...props}
      data-colour={cluster.colour}
      className={clsx('flex shrink-0 items-center gap-2 bg-(--cluster) font-semibold text-(--on-cluster)', className)}
    >
      <Server aria-hidden className="size-4 shrink-0" />
      <span className="sr-only">Cluster </span>
      <Shortened value={cluster.name} />
      {children}
    </div>
  );
}

/** The same words as `useInCluster`, with the name in full on the cluster's colour. */
export function InCluster(): ReactNode {
  const cluster = useOwnCluster();
  if (!cluster) return null;
  return (
    <>
      {' in '}
      <span
        data-colour={cluster.colour}
        className="rounded bg-(--cluster) box-decoration-clone px-1.5 py-px font-mono font-semibold wrap-anywhere text-(--on-cluster)"
      >
        {cluster.name}
      </span>
    </>
  );
}
