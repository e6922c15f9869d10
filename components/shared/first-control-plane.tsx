import Link from 'next/link';
import type { ReactNode } from 'react';
import { useSession } from '../api/queries';
import { ButtonLink } from '../ui/button-link';
import { EmptyState } from '../ui/states';

export function FirstControlPlane(): ReactNode {
  const session = useSession().data;
  return (
    <EmptyState title="No control planes yet">
      Each is a Kubernetes API of your own, ready in seconds.
      {session?.denied.create === null && (
        <ButtonLink href="/control-planes/new" tone="primary">
          Create the first one
        </ButtonLink>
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
