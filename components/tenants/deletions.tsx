import type { ReactNode } from 'react';
import { useCall } from '../api/client';
import { Callout } from '../ui/callout';
import { RelativeTime } from '../ui/time';

/** A namespace's conditions change without a notice. */
const POLL_MS = 5_000;

/** Tenants whose namespace has yet to go: all that the user may know of, or one parent's. */
export function Deletions({ under }: { under?: string }): ReactNode {
  const { data } = useCall(
    'GET /tenants',
    { query: { limit: 1 } },
    { refetchInterval: ({ state }) => Boolean(state.data?.deleting.length) && POLL_MS },
  );
  return data?.deleting
    .filter(({ parent }) => !under || parent === under)
    .map(({ name, since, waitsFor }) => (
      <Callout key={name} tone={waitsFor.length > 0 ? 'warn' : 'info'} title={`${name} is being deleted`}>
        <p>
          That began <RelativeTime at={since} />. Its name is free once its namespace has gone.
        </p>
        {waitsFor.map((obstacle) => (
          <p key={obstacle} className="font-mono text-xs">
            {obstacle}
          </p>
        ))}
        {waitsFor.length > 0 && (
          <p className="text-muted">
            If this lasts, a platform admin has to fix whatever should remove these, or take the finalizers off by hand.
          </p>
        )}
      </Callout>
    ));
}
