'use client';

import { useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { FleetResponse, FleetRow } from '@/lib/fleet/api';
import { labelFault } from '@/lib/kube/dns';
import { keyOf, type Ref } from '@/lib/kube/object';
import { call, callKey } from '../api/client';
import { useMoveSelection } from '../api/use-action';
import { NamespaceField } from '../shared/namespace-picker';
import { Page } from '../shared/page';
import { Card } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { EmptyState, Loaded } from '../ui/states';
import { StatusBadge } from '../ui/status';
import { useUrlState } from '../ui/use-url-state';
import { PlanReview } from './plan-review';
import { selectionColumn } from './selection';
import { MIGRATIONS_TRAIL } from './heading';

export function MovePage(): ReactNode {
  const [{ from = '', to = '', name, selected }, setUrl] = useUrlState<'from' | 'to' | 'name' | 'selected'>();
  const [keys] = useMoveSelection();
  const isHanded = selected !== undefined && keys.length > 0;
  return (
    <Page
      trail={MIGRATIONS_TRAIL}
      title="Move control planes"
      description="Each keeps its cluster path and its data. Its named tokens end, and its URL through Planedeck takes the new tenant's name."
    >
      <Card>
        <div className="grid gap-4 sm:grid-cols-2">
          {!isHanded && (
            <PlaceField
              label="From tenant"
              value={from}
              onCommit={(value) => value !== from && setUrl({ from: value, name: undefined })}
            />
          )}
          <PlaceField
            label="To tenant"
            hint="If it does not exist, a namespace of that name is made."
            value={to}
            onCommit={(value) => setUrl({ to: value })}
          />
        </div>
      </Card>
      {isHanded ? (
        <Handed keys={keys} to={to} />
      ) : labelFault(from) ? (
        <EmptyState title="Choose the tenant that they are in">
          Nothing moves until you have reviewed the plan.
        </EmptyState>
      ) : (
        <Movers key={`${from}/${name}`} from={from} to={to} preselected={name} />
      )}
    </Page>
  );
}

type PlaceProps = { label: string; hint?: string; value: string; onCommit(value: string): void };

function PlaceField({ value, onCommit, ...field }: PlaceProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const commit = (text: string): void => {
    onCommit(text.trim());
    setTyped(undefined);
  };
  const fault = value && labelFault(value);
  return (
    <NamespaceField
      {...field}
      error={fault ? `It ${fault}.` : undefined}
      verb="list"
      value={typed ?? value}
      onChange={setTyped}
      onCommit={commit}
    />
  );
}

async function everyRow(namespace: string, signal: AbortSignal): Promise<FleetRow[]> {
  const rows: FleetRow[] = [];
  let cursor: string | undefined;
  do {
    const page: FleetResponse = await call('GET /control-planes', { query: { namespace, cursor } }, signal);
    rows.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return rows;
}

function Movers({ from, to, preselected }: { from: string; to: string; preselected?: string }): ReactNode {
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set(preselected ? [preselected] : []));
  const queryKey = [...callKey('GET /control-planes', { query: { namespace: from } }), 'every page'];
  const query = useQuery({ queryKey, queryFn: ({ signal }) => everyRow(from, signal) });
  const columns: Column<FleetRow>[] = [
    selectionColumn(query.data ?? [], selected, setSelected),
    { title: 'Name', cell: ({ name }) => <Identifier value={name} /> },
    { title: 'Status', className: 'w-28', cell: ({ status }) => <StatusBadge status={status} /> },
  ];
  // A control plane that has gone is dropped from the selection, because it has no checkbox left to clear.
  const controlPlanes = (query.data ?? [])
    .filter(({ name }) => selected.has(name))
    .map(({ name }) => ({ namespace: from, name }));
  return (
    <>
      <Card title="Control planes to move" flush>
        <Loaded query={query}>
          {(rows) => (
            <PagedTable
              rows={rows}
              columns={columns}
              keyOf={({ name }) => name}
              empty="This tenant has no control planes"
            />
          )}
        </Loaded>
      </Card>
      <MovePlan controlPlanes={controlPlanes} to={to} />
    </>
  );
}

/** Those that were selected in the list, from any namespaces. */
function Handed({ keys, to }: { keys: string[]; to: string }): ReactNode {
  const refs = keys.map((key) => key.split('/')).map(([namespace = '', name = '']) => ({ namespace, name }));
  const columns: Column<Required<Ref>>[] = [
    { title: 'Name', cell: ({ name }) => <Identifier value={name} /> },
    {
      title: 'Tenant',
      cell: ({ namespace }) => (namespace === to ? 'It is there already' : <Identifier value={namespace} />),
    },
  ];
  return (
    <>
      <Card title="Control planes to move" flush>
        <PagedTable rows={refs} columns={columns} keyOf={keyOf} empty="None is selected" />
      </Card>
      <MovePlan controlPlanes={refs.filter(({ namespace }) => namespace !== to)} to={to} />
    </>
  );
}

function MovePlan({ controlPlanes, to }: { controlPlanes: Required<Ref>[]; to: string }): ReactNode {
  if (controlPlanes.length === 0 || labelFault(to)) return null;
  const from = [...new Set(controlPlanes.map(({ namespace }) => namespace))].join(', ');
  return (
    <PlanReview
      route="POST /moves"
      body={{ controlPlanes, namespace: to }}
      verb="move"
      consequences={`They move from ${from} to ${to}. Shared kubeconfigs keep working. All personal and named tokens end, so Argo CD and pipelines need new ones.`}
    />
  );
}
