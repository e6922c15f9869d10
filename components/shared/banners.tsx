import type { ReactNode } from 'react';
import { isTransient } from '../api/client';
import { useSession } from '../api/queries';
import { Callout } from '../ui/callout';
import { MigrationBanner } from './migration-banner';

/** What holds for every page. */
export function Banners(): ReactNode {
  const { data: session, error } = useSession();
  const unreachable = isTransient(error);
  return (
    <>
      {(unreachable || session?.stale) && (
        <Callout tone="warn" title="What you see may be stale">
          {unreachable ? error?.message : 'Planedeck has lost its watch on the API server.'} This page catches up by
          itself.
        </Callout>
      )}
      {session?.scope === null && !session.stale && !session.migration && (
        <Callout tone="warn" title="kplane's CRDs are not installed">
          A platform admin can add them with <code>planedeck install</code>.
        </Callout>
      )}
      {session && <MigrationBanner session={session} />}
      {session?.limitations.map((limitation) => (
        <Callout key={limitation} tone="warn">
          {limitation}
        </Callout>
      ))}
    </>
  );
}
