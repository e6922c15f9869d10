import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import type { Session } from '@/lib/contract/session';
import { isUnderWay } from '@/lib/migration/phase';
import { plural } from '@/lib/numbers';
import { migrationPath } from '@/lib/paths';
import { isTransient } from '../api/client';
import { useSession } from '../api/queries';
import { useAnnouncements, useLateFailures } from '../api/use-action';
import { Button, ButtonLink } from '../ui/button';
import { Callout, Callouts } from '../ui/callout';

/** The banners that appear on every page. */
export function Banners(): ReactNode {
  const { data: session, error } = useSession();
  const [failures, dismiss] = useLateFailures();
  const [announced, announce] = useAnnouncements();
  const unreachable = isTransient(error);
  return (
    <>
      {(unreachable || session?.stale) && (
        <Callout tone="warn" title="What you see may be stale">
          {unreachable ? error?.message : 'Planedeck has lost its connection to the API server.'} This page catches up
          by itself.
        </Callout>
      )}
      {session?.scope === null && !session.stale && !session.migration && (
        <Callout tone="warn" title="kplane's CRDs are not installed">
          A platform admin can add them with <code>planedeck install</code>.
        </Callout>
      )}
      {failures.length > 0 && (
        <Callout tone="bad" action={<Button onClick={dismiss}>Dismiss</Button>}>
          {failures.map((failure, index) => (
            <p key={index}>{failure}</p>
          ))}
        </Callout>
      )}
      {announced.length > 0 && (
        <Callout tone="info" action={<Button onClick={() => announce()}>Dismiss</Button>}>
          {announced.join(' ')}
        </Callout>
      )}
      {session && session.unlinked > 0 && <UnlinkedBanner session={session} />}
      {session && <MigrationBanner session={session} />}
      <Callouts tone="warn" texts={session?.limitations} />
    </>
  );
}

function UnlinkedBanner({ session: { unlinked, platformAdmin } }: { session: Session }): ReactNode {
  const isThere = usePathname() === '/status';
  return (
    <Callout
      tone="warn"
      title={`${plural(unlinked, 'namespace')} ${unlinked === 1 ? 'needs' : 'need'} to be relinked`}
      action={platformAdmin && !isThere && <ButtonLink href="/status">Review</ButtonLink>}
    >
      These namespaces no longer match Planedeck&apos;s records, which happens after a restore. Nothing in them has been
      removed. Their projects, quotas and kubeconfigs wait for a platform admin, and so do the roles that their members
      inherit in projects.
    </Callout>
  );
}

const STATES: Record<string, string> = {
  Running: 'is running',
  Interrupted: 'was interrupted',
  AwaitingOperator: 'is waiting for the operator',
};

/** On every page: a migration that is unfinished, or one that is still to be made. */
function MigrationBanner({ session: { migration, scope, platformAdmin } }: { session: Session }): ReactNode {
  const pathname = usePathname();
  const link = (href: string, text: string): ReactNode =>
    platformAdmin && pathname !== href && <ButtonLink href={href}>{text}</ButtonLink>;

  if (migration) {
    const { id, kind, phase } = migration;
    return (
      <Callout
        tone={phase === 'Interrupted' ? 'warn' : 'info'}
        title={`A ${kind === 'move' ? 'move' : 'migration'} ${STATES[phase]}`}
        action={link(migrationPath(id), 'Follow it')}
      >
        Control planes are being served as usual.
        {kind === 'scope' &&
          isUnderWay(migration) &&
          ' Until it ends they cannot be changed, and may be missing from lists.'}
      </Callout>
    );
  }
  return (
    scope === 'Cluster' && (
      <Callout
        tone="info"
        title="This fleet is read-only"
        action={link('/migrations/new', 'Open the migration wizard')}
      >
        kplane&apos;s CRDs are still cluster-scoped here. Control planes can be changed once a platform admin has
        migrated them into namespaces.
      </Callout>
    )
  );
}
