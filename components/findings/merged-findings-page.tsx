'use client';

import type { ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import type { FindingsResponse } from '@/lib/findings/api';
import { findingsPageQuery, mergeFindings } from '@/lib/links/merge-findings';
import { sumByKey } from '@/lib/links/merged';
import { withQuery } from '@/lib/paths';
import type { LoadSchema } from '../api/ask-cluster';
import { useClusters } from '../api/use-clusters';
import { Causes } from '../shared/causes';
import { ClustersFrame, MergedList } from '../shared/clusters-frame';
import { Card } from '../ui/card';
import { useUrlState, type UrlState } from '../ui/use-url-state';
import { Filters, type FindingsViewKey } from './filters';
import { FindingList } from './finding-list';
import { NoFindings } from './no-findings';
import { unlistedCauses } from './unlisted-causes';

type Key = FindingsViewKey | 'cluster' | 'cursor';

const loadSchema: LoadSchema<FindingsResponse> = async () =>
  (await import('@/lib/findings/api')).findingsResponseSchema;
/** This limit keeps a linked Planedeck from pushing the list off the screen. */
const CAUSES_SHOWN = 5;

export function MergedFindingsPage(): ReactNode {
  const [view, setView] = useUrlState<Key>();
  const { q, severity, code, namespace, name } = view;
  const filter = { q, severity, code, namespace, name };
  const urlFor = (cluster: string): string =>
    withQuery(urlOf('GET /findings', {}), { ...filter, grouped: true, ...findingsPageQuery(view.cursor, cluster) });
  const { view: shown, standings, parts, isPartial } = useClusters(view, urlFor, loadSchema);
  const page = mergeFindings(parts, shown.cursor);
  const counts = sumByKey(parts.map(({ reply }) => reply.counts));
  const codes = sumByKey(parts.map(({ reply }) => reply.codes));
  const causes = parts.flatMap(({ cluster, reply }) =>
    unlistedCauses(reply)
      .slice(0, CAUSES_SHOWN)
      .map(({ id, message, fix }) => ({ id: `${cluster.name} ${id}`, message: `${cluster.name}: ${message}`, fix })),
  );
  const change = (changes: UrlState<Key>): void => setView({ cursor: undefined, ...changes });

  return (
    <ClustersFrame
      standings={standings}
      filter={view.cluster}
      onFilter={(cluster) => change({ cluster })}
      path="/findings"
    >
      <Causes causes={causes} />
      <Filters
        view={view}
        data={parts.length > 0 ? { counts, codes } : undefined}
        isPartial={isPartial}
        onChange={change}
      />
      <Card flush>
        <MergedList
          standings={standings}
          page={page}
          onMove={(cursor) => change({ cursor })}
          empty={<NoFindings isFiltered={Object.values(filter).some(Boolean)} />}
        >
          <FindingList findings={page.items} />
        </MergedList>
      </Card>
    </ClustersFrame>
  );
}
