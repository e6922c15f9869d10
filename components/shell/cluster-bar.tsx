import { lazy, Suspense, type ReactNode } from 'react';
import { useSession } from '../api/queries';
import { ClusterBand, useOwnCluster } from '../ui/own-cluster';

// Every page has this bar, so a chunk that fails to load must cost only the switcher.
const Switcher = lazy(() =>
  import('./switcher').then(
    (module) => ({ default: module.Switcher }),
    () => ({ default: (): ReactNode => null }),
  ),
);

/** The head of the rail in a named cluster. With links it opens the switcher, whose code is fetched only then. */
export function ClusterBar(): ReactNode {
  const cluster = useOwnCluster();
  const hasLinks = Boolean(useSession().data?.named?.links.length);
  if (!cluster) return null;
  return (
    <ClusterBand className="relative -mx-3 -mt-2 h-9 px-4 max-md:w-[calc(100%+1.5rem)] md:-mt-3 md:-mr-[13px] md:h-11 md:px-5 md:text-[0.9375rem]">
      <span aria-hidden className="pointer-events-none fixed inset-x-0 top-0 h-1 bg-(--cluster)" />
      <Suspense>{hasLinks && <Switcher cluster={cluster} />}</Suspense>
    </ClusterBand>
  );
}
