import type { ReactNode } from 'react';
import { AppError } from '@/lib/errors';
import type { PurgeOutcome } from '@/lib/findings/api';
import { plural } from '@/lib/numbers';
import type { PlanQuery } from '@/lib/plan/api';
import { write } from '../api/use-change';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';

function describeRefusals(items: PurgeOutcome[], verb: string): string | undefined {
  const refused = items.filter(({ error }) => error);
  const [first] = refused;
  return (
    first &&
    `${plural(refused.length, 'path')} of ${items.length} ${verb} be purged. ${first.clusterPath}: ${first.error?.message}`
  );
}

export function BulkPurgeDialog({ clusterPaths }: { clusterPaths: string[] }): ReactNode {
  const { key, run } = write('POST /retained-data/purges', { body: { clusterPaths } });

  /** The call succeeds even if it refuses a path, and the dialog must then stay open to say so. */
  async function purge(query: PlanQuery, signal?: AbortSignal): ReturnType<typeof run> {
    const reply = await run(query, signal);
    const refusals = !query.dryRun && describeRefusals(reply.items, 'could not');
    if (refusals) throw new AppError('Conflict', refusals);
    return reply;
  }

  return (
    <ChangeDialog
      title={`Purge ${plural(clusterPaths.length, 'path')}`}
      verb="Purge"
      change={{ key, run: purge }}
      isConfirmed={({ items }) => items.some(({ error }) => !error)}
      below={(result) => {
        const refusals = result && describeRefusals(result.items, 'cannot');
        return refusals && <Callout tone="warn">{refusals}</Callout>;
      }}
    />
  );
}
