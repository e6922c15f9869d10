'use client';

import { useMemo, type ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import type { FleetResponse } from '@/lib/fleet/api';
import { fleetPageQuery, mergeFleet } from '@/lib/links/merge-fleet';
import { sumByKey } from '@/lib/links/merged';
import { sum } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import type { LoadSchema } from '../api/ask-cluster';
import { useClusters } from '../api/use-clusters';
import { ClustersFrame, MergedList } from '../shared/clusters-frame';
import { DownloadButton } from '../shared/export-button';
import { Card } from '../ui/card';
import { ClusterName } from '../ui/cluster-name';
import { EmptyState } from '../ui/states';
import { useUrlState, type UrlState } from '../ui/use-url-state';
import { ColumnMenu, useColumns, type Column } from './columns';
import { filterOf, Filters, StatusCounts, type FleetViewKey } from './filters';
import { FleetRows } from './fleet-rows';
import { HoldsUnknown, isNarrowed, NoMatch } from './left-out';

type Key = FleetViewKey | 'cluster';

const CLUSTER: Column = {
  title: 'Cluster',
  width: 'w-22 sm:w-28 2xl:w-40',
  cell: ({ cluster }) =>
    cluster && (
      <div title={cluster.name} className="flex">
        <ClusterName name={cluster.name} colour={cluster.colour} />
      </div>
    ),
};

/** On a small laptop it takes the room of the last snapshot, unless the user has chosen that column. */
const withCluster = (columns: Column[]): Column[] =>
  columns
    .map((column) => (column.sort === 'snapshot' && column.hides ? { ...column, hides: 'max-[87rem]:hidden' } : column))
    .toSpliced(1, 0, CLUSTER);

const loadSchema: LoadSchema<FleetResponse> = async () => (await import('@/lib/fleet/api')).fleetResponseSchema;
const TYPES_OFFERED = 5;

export function MergedFleetPage(): ReactNode {
  const [view, setView] = useUrlState<Key>();
  const [chosenColumns, chooseColumns] = useColumns();
  const columns = useMemo(() => withCluster(chosenColumns), [chosenColumns]);
  const filter = filterOf(view);
  const url = withQuery(urlOf('GET /control-planes', {}), { ...filter, ...fleetPageQuery(view) });
  const { view: shown, standings, parts, isPartial } = useClusters(view, () => url, loadSchema);
  const page = useMemo(() => mergeFleet(parts, shown), [parts, shown]);
  const replies = parts.map(({ reply }) => reply);
  const similar = [...new Set(replies.flatMap(({ holdsSimilar = [] }) => holdsSimilar))].slice(0, TYPES_OFFERED);
  // A cursor is a place in one list, and means nothing in another.
  const change = (changes: UrlState<Key>): void => setView({ cursor: undefined, ...changes });

  async function exportAll(): Promise<Response> {
    const { exportClusters } = await import('./merged-export');
    const clusters = standings.flatMap(({ cluster, state }) => (state === 'left-out' ? [] : cluster));
    return exportClusters(clusters, { ...filter, ...(view.sort && { sort: view.sort }) });
  }

  return (
    <ClustersFrame
      standings={standings}
      filter={view.cluster}
      onFilter={(cluster) => change({ cluster })}
      path="/control-planes"
      actions={
        <DownloadButton
          key={view.cluster}
          fileName="control-planes.csv"
          disabled={standings.length === 0}
          request={exportAll}
        >
          Export CSV
        </DownloadButton>
      }
    >
      <div className="flex flex-wrap justify-between gap-2">
        <StatusCounts
          counts={replies.length > 0 ? sumByKey(replies.map(({ counts }) => counts)) : undefined}
          isPartial={isPartial}
          status={view.status}
          onChange={change}
        />
        {page.total > 0 && <ColumnMenu onChoose={chooseColumns} />}
      </div>
      <Filters anyClass view={view} onChange={change} />
      <HoldsUnknown count={sum(replies.map(({ holdsUnknown = 0 }) => holdsUnknown))} />
      <Card flush>
        <MergedList
          standings={standings}
          page={page}
          onMove={(cursor) => change({ cursor })}
          empty={
            isNarrowed(shown) ? (
              <NoMatch view={shown} similar={similar} onChange={change} />
            ) : (
              <EmptyState title="No control planes">These clusters have none that you can see.</EmptyState>
            )
          }
        >
          <FleetRows
            rows={page.items}
            columns={columns}
            // Rows keep their places under the pointer, but not those of a cluster that has gone.
            listKey={JSON.stringify([shown, parts.map(({ cluster }) => cluster.name)])}
            sort={view.sort}
            onSort={(sort) => change({ sort })}
          />
        </MergedList>
      </Card>
    </ClustersFrame>
  );
}
