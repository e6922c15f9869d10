import Link from 'next/link';
import type { ReactNode } from 'react';
import { useSession } from '../api/queries';
import { buttonClass } from '../ui/button';
import { EmptyState } from '../ui/states';

export function FirstControlPlane(): ReactNode {
  const session = useSession().data;
  return (
    <EmptyState title="No control planes yet">
      Each is a Kubernetes API of your own, ready in seconds.
      {session?.denied.create === null && (
        <Link href="/control-planes/new" className={buttonClass('primary')}>
          Create the first one
        </Link>
      )}
      {session?.platformAdmin && (
        <p>
          For a team, start with{' '}
          <Link href="/tenants" className="link">
            an organisation
          </Link>
          , which has an owner and a quota.
        </p>
      )}
    </EmptyState>
  );
}
