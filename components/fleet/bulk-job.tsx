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
  const resume = useAction({
    mutationFn: () => call('POST /bulk-changes/{id}/resume', { params }),
    onSuccess: () => query.refetch(),
  });
  const error = resume.error ?? query.error;
  if (!query.data) return error && <Callout tone="bad">{error.message}</Callout>;
  const { action, phase, items } = query.data;
  const those = (outcome: BulkRow['outcome']): string => count(items.filter((row) => row.outcome === outcome).length);
  return (
    <Card
      title={`${VERBS[action.type]} ${plural(items.length, 'control plane')}`}
      action={phase !== 'Running' && <Button onClick={onDismiss}>Dismiss</Button>}
    >
      <p role="status">
        {phase}: {those('done')} done, {those('refused')} refused, {those('unchanged')} left as they are
        {phase !== 'Finished' && `, ${those('pending')} waiting`}.
      </p>
      {phase === 'Interrupted' && (
        <Callout
          tone="warn"
          action={
            <Button disabled={resume.isPending} onClick={() => resume.mutate()}>
              Resume
            </Button>
          }
        >
          {query.data.error} Resuming changes the rows that are waiting.
        </Callout>
      )}
      {error && <Callout tone="bad">{error.message}</Callout>}
      <BulkRows rows={items} pending="Waiting" />
    </Card>
  );
}
