import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import type { Session } from '@/lib/contract/session';
import { isUnderWay } from '@/lib/migration/phase';
import { migrationPath } from '@/lib/paths';
import { ButtonLink } from '../ui/button-link';
import { Callout } from '../ui/callout';

const STATES: Record<string, string> = {
  Running: 'is running',
  Interrupted: 'was interrupted',
  AwaitingOperator: 'is waiting for the operator',
};

/** On every page: a migration that is unfinished, or one that is still to be made. */
export function MigrationBanner({ session: { migration, scope, platformAdmin } }: { session: Session }): ReactNode {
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
