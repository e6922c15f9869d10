import type { ReactNode } from 'react';
import type { BulkRow } from '@/lib/bulk/api';
import { count, plural } from '@/lib/numbers';
import { call, useCall } from '../api/client';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { BulkRows, VERBS } from './bulk-rows';

export function BulkJobCard({ id, onDismiss }: { id: string; onDismiss(): void }): ReactNode {
  const params = { id };
  const query = useCall(
    'GET /bulk-changes/{id}',
    { params },
    { refetchInterval: ({ state }) => state.data?.phase === 'Running' && 500 },
  );
  const act = useAction({
    mutationFn: (verb: 'resume' | 'abandon') => call(`POST /bulk-changes/{id}/${verb}`, { params }),
    onSuccess: () => query.refetch(),
  });
  const error = act.error ?? query.error;
  if (!query.data) return error && <Callout tone="bad">{error.message}</Callout>;
  const { action, phase, items } = query.data;
  const those = (outcome: BulkRow['outcome']): string => count(items.filter((row) => row.outcome === outcome).length);
  return (
    <Card
      title={`${VERBS[action.type]} ${plural(items.length, 'control plane')}`}
      action={
        phase === 'Running' ? (
          <Button disabled={act.isPending} onClick={() => act.mutate('abandon')}>
            Cancel the rest
          </Button>
        ) : (
          <Button onClick={onDismiss}>Dismiss</Button>
        )
      }
    >
      <p role="status">
        {phase}: {those('done')} done, {those('refused')} refused, {those('unchanged')} left as they are
        {phase !== 'Finished' && `, ${those('pending')} waiting`}.
      </p>
      {phase === 'Interrupted' && (
        <Callout
          tone="warn"
          action={
            <div className="flex gap-2">
              <Button disabled={act.isPending} onClick={() => act.mutate('abandon')}>
                Abandon
              </Button>
              <Button disabled={act.isPending} onClick={() => act.mutate('resume')}>
                Resume
              </Button>
            </div>
          }
        >
          {query.data.error} Resuming changes the rows that are waiting. Abandoning leaves them as they are, and undoes
          nothing.
        </Callout>
      )}
      {error && <Callout tone="bad">{error.message}</Callout>}
      <BulkRows rows={items} pending="Waiting" />
    </Card>
  );
}
