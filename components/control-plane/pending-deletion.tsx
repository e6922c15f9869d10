import type { ReactNode } from 'react';
import type { PendingDeletion } from '@/lib/control-planes/deletion';
import { Callout } from '../ui/callout';
import { RelativeTime, useNow } from '../ui/time';

const STUCK_AFTER_MS = 60_000;

export function PendingDeletionNote({ deletion: { since, finalizers } }: { deletion: PendingDeletion }): ReactNode {
  const stuck = useNow() - Date.parse(since) > STUCK_AFTER_MS;
  return (
    <Callout tone={stuck ? 'warn' : 'info'} title={stuck ? 'Its deletion is stuck' : 'It is being deleted'}>
      <p>
        Deletion began <RelativeTime at={since} />, and is waiting for:
      </p>
      <ul className="mt-1 grid gap-1.5">
        {finalizers.map(({ name, why, ifForced }) => (
          <li key={name}>
            <code className="font-medium">{name}</code>. {why}{' '}
            <span className="text-muted">If it is removed by hand: {ifForced}</span>
          </li>
        ))}
      </ul>
    </Callout>
  );
}
