import type { ReactNode } from 'react';
import type { Cause } from '@/lib/routing/causes';
import { useSession } from '../api/queries';
import { Callout } from '../ui/callout';

export function Causes({ causes = [] }: { causes?: Cause[] }): ReactNode {
  return causes.map(({ id, message, fix }) => (
    <Callout key={id} tone="bad" title={message}>
      <span className="text-muted">For a platform admin:</span> {fix}
    </Callout>
  ));
}

/** A broken watch has the shell's banner. This is for an audit that is still working through a large change. */
export function CatchingUp({ stale }: { stale?: boolean }): ReactNode {
  const session = useSession().data;
  if (!stale || session?.stale) return null;
  return (
    <Callout tone="info">
      A change has touched many control planes, and Planedeck has not checked all of them again yet.
    </Callout>
  );
}
