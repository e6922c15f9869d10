'use client';

import { useMemo, type ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import type { FleetResponse } from '@/lib/fleet/api';
import { TYPES_OFFERED } from '@/lib/fleet/query';
import { chipsOf, clusterField, FIELDS, filterOf } from '@/lib/fleet/search';
import { fleetPageQuery, mergeFleet } from '@/lib/links/merge-fleet';
import { sumByKey } from '@/lib/links/merged';
import { sum } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import type { LoadSchema } from '../api/ask-cluster';
import { useClusters } from '../api/use-clusters';
import { ClustersFrame, MergedList, refusalOf } from '../shared/clusters-frame';
import { DownloadButton } from '../shared/export-button';
import { Card } from '../ui/card';
import { ClusterName } from '../ui/cluster-name';
import { EmptyState } from '../ui/states';
import { ColumnMenu, useColumns, type Column } from './columns';
import { FleetRows } from './fleet-rows';
import { HoldsUnknown, isNarrowed, NoMatch, RefusedView } from './left-out';
import { SearchBar } from './search-bar';
import { StatusCounts } from './status-counts';
import { changeView, useFleetView } from './view';

const CLUSTER: Column = {
  id: 'cluster',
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

export function MergedFleetPage(): ReactNode {
  const view = useFleetView();
  const chosenColumns = useColumns();
  const columns = useMemo(() => withCluster(chosenColumns), [chosenColumns]);
  const filter = filterOf(view);
  const url = withQuery(urlOf('GET /control-planes', {}), { ...filter, ...fleetPageQuery(view) });
  const { view: shown, standings, parts, isPartial } = useClusters(view, () => url, loadSchema);
  const page = useMemo(() => mergeFleet(parts, shown), [parts, shown]);
  const replies = parts.map(({ reply }) => reply);
  const similar = [...new Set(replies.flatMap(({ holdsSimilar = [] }) => holdsSimilar))].slice(0, TYPES_OFFERED);
  const counts = replies.length > 0 ? sumByKey(replies.map((reply) => reply.counts)) : undefined;
  const refusal = refusalOf(standings);
  const isMarked = chipsOf(shown, FIELDS).some(({ fault }) => fault);

  async function exportAll(): Promise<Response> {
    const { exportClusters } = await import('./merged-export');
    const clusters = standings.flatMap(({ cluster, state }) => (state === 'left-out' ? [] : cluster));
    return exportClusters(clusters, { ...filter, ...(view.sort && { sort: view.sort }) });
  }

  return (
    <ClustersFrame
      standings={standings}
      filter={view.cluster}
      onFilter={(cluster) => changeView({ cluster })}
      path="/control-planes"
      actions={
        <DownloadButton
          about={JSON.stringify([view, parts.map(({ cluster }) => cluster.name)])}
          fileName="control-planes.csv"
          disabled={standings.length === 0}
          request={exportAll}
        >
          Export CSV
        </DownloadButton>
      }
    >
      <div className="grid grid-cols-1 gap-2">
        <SearchBar
          fields={[...FIELDS, clusterField(standings.map(({ cluster }) => cluster.name))]}
          filter={view}
          onChange={changeView}
          listed={{ counts: isPartial ? undefined : counts, mergedRows: page.items }}
        />
        <div className="flex flex-wrap gap-1">
          <StatusCounts counts={counts} isPartial={isPartial} status={view.status} onChange={changeView} />
          {page.total > 0 && <ColumnMenu />}
        </div>
      </div>
      <HoldsUnknown count={sum(replies.map(({ holdsUnknown = 0 }) => holdsUnknown))} />
      <Card flush>
        {refusal ? (
          <RefusedView view={shown} message={isMarked ? undefined : refusal.said} onChange={changeView} />
        ) : (
          <MergedList
            standings={standings}
            page={page}
            onMove={(cursor) => changeView({ cursor })}
            empty={
              isNarrowed(shown) ? (
                <NoMatch view={shown} similar={similar} onChange={changeView} />
              ) : (
                <EmptyState title="No control planes" aboutFleet>
                  These clusters have none that you can see.
                </EmptyState>
              )
            }
          >
            <FleetRows
              rows={page.items}
              columns={columns}
              // Rows keep their places under the pointer, but not those of a cluster that has gone.
              listKey={JSON.stringify([shown, parts.map(({ cluster }) => cluster.name)])}
              sort={view.sort}
              onChange={changeView}
            />
          </MergedList>
        )}
      </Card>
    </ClustersFrame>
  );
}
