import type { ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import type { Candidate, Inventory } from '@/lib/migration/api';
import { count, plural } from '@/lib/numbers';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { StatusBadge, Tag } from '../ui/status';

const SCOPES = { Cluster: 'Cluster-scoped', Namespaced: 'Already namespaced' };

const COLUMNS: Column<Candidate>[] = [
  { title: 'Name', cell: ({ name }) => <Identifier value={name} /> },
  { title: 'Status', className: 'w-28', cell: ({ ready }) => <StatusBadge status={ready ? 'ready' : 'pending'} /> },
  { title: 'Class', className: 'w-32 truncate max-lg:hidden', cell: ({ className }) => className },
  {
    title: 'Cluster path',
    className: 'text-muted max-md:hidden',
    cell: ({ clusterPath }) => <Identifier value={clusterPath} />,
  },
  {
    title: 'On deletion',
    className: 'w-28 max-sm:hidden',
    cell: ({ deletionPolicy }) => (
      <span className={deletionPolicy === 'Destroy' ? 'font-medium text-bad' : ''}>{deletionPolicy}</span>
    ),
  },
];

export function InventoryScreen({ inventory }: { inventory: Inventory }): ReactNode {
  const { kinds, candidates, operators, dependents } = inventory;
  const destroyed = candidates.filter(({ deletionPolicy }) => deletionPolicy === 'Destroy').length;
  return (
    <>
      <div className="grid gap-4 lg:grid-cols-2">
        <Card title="What is there">
          <dl className="grid gap-2">
            {kinds.map(({ kind, scope, count: total }) => (
              <div key={kind} className="flex flex-wrap items-baseline justify-between gap-x-3">
                <dt className="font-mono">{kind}</dt>
                <dd className="flex gap-3 text-muted">
                  {scope ? SCOPES[scope] : 'Not installed'}
                  <span className="min-w-10 text-right font-medium text-ink tabular-nums">{count(total)}</span>
                </dd>
              </div>
            ))}
          </dl>
          <p className="text-muted">
            Deleting the CRDs by hand would also delete {plural(dependents, 'object')} that these own
            {destroyed > 0 && `, and destroy the data of ${plural(destroyed, 'control plane')}`}.
          </p>
        </Card>
        <Card title="Operator">
          {operators.length === 0 && (
            <Callout tone="warn" title="No operator was found">
              The migration can run without one. Start a namespaced operator afterwards.
            </Callout>
          )}
          {operators.map((operator) => (
            <Facts
              key={keyOf(operator)}
              facts={{
                Deployment: <Identifier value={keyOf(operator)} />,
                Image: <Tag>{operator.image}</Tag>,
                Replicas: `${operator.replicas}, scaled to 0 for the run`,
              }}
            />
          ))}
        </Card>
      </div>
      <Card title="Control planes to migrate" flush>
        <PagedTable
          rows={candidates}
          columns={COLUMNS}
          keyOf={({ name }) => name}
          empty="No control plane is cluster-scoped"
        />
      </Card>
    </>
  );
}
