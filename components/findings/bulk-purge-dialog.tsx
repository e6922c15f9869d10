import { useState, type ReactNode } from 'react';
import { AppError } from '@/lib/errors';
import { plural } from '@/lib/numbers';
import { call } from '../api/client';
import { Callout } from '../ui/callout';
import { ConfirmDialog } from '../ui/confirm-dialog';

export function BulkPurgeDialog({ clusterPaths }: { clusterPaths: string[] }): ReactNode {
  // After a refusal, only those that are left are asked for again.
  const [left, setLeft] = useState(clusterPaths);

  async function purge(): Promise<void> {
    const { items } = await call('POST /retained-data/purges', { body: { clusterPaths: left } });
    const refused = items.filter(({ error }) => error);
    const [first] = refused;
    if (!first?.error) return;
    setLeft(refused.map(({ clusterPath }) => clusterPath));
    throw new AppError(
      first.error.code,
      `${plural(refused.length, 'path')} of ${items.length} could not be purged. ${first.clusterPath}: ${first.error.message}`,
    );
  }

  return (
    <ConfirmDialog
      title={`Purge ${plural(left.length, 'path')}`}
      name={`purge ${left.length}`}
      verb="Purge"
      act={purge}
    >
      <Callout tone="bad" title="This cannot be undone">
        Every object and snapshot of these cluster paths is erased, and the paths are never given again.
      </Callout>
      <ul className="grid gap-1 font-mono wrap-anywhere">
        {left.map((path) => (
          <li key={path}>{path}</li>
        ))}
      </ul>
    </ConfirmDialog>
  );
}
