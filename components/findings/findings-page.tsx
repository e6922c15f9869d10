'use client';

import type { ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { UNGUARDED } from '@/lib/status/checks';
import { useCall } from '../api/client';
import { POLLED, useSession } from '../api/queries';
import { CatchingUp, Causes } from '../shared/causes';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { CloseDialog } from '../ui/dialog-button';
import { OffsetPager } from '../ui/pager';
import { Loaded, NoAccess } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { Filters, type FindingsViewKey } from './filters';
import { FindingList, OpenResolution } from './finding-list';
import { FindingsFrame } from './findings-frame';
import { NoFindings } from './no-findings';
import { ResolveDialog } from './resolve-dialog';
import { unlistedCauses } from './unlisted-causes';

export function FindingsPage(): ReactNode {
  const [{ resolve, ...view }, setView] = useUrlState<FindingsViewKey | 'resolve'>();
  const query = new URLSearchParams({ ...view, grouped: 'true', limit: String(DEFAULT_PAGE_SIZE) });
  const findings = useCall('GET /findings', { query }, POLLED);
  const { data } = findings;
  const unguarded = useSession().data?.unguarded;
  return (
    <FindingsFrame>
      <CatchingUp stale={data?.stale} />
      {unguarded && !data?.codes.WebhookMissing && (
        <Callout tone="warn" title={UNGUARDED.summary}>
          {UNGUARDED.remedy}
        </Callout>
      )}
      <Causes causes={data && unlistedCauses(data)} />
      <Filters view={view} data={data} onChange={(changes) => setView({ offset: undefined, ...changes })} />
      <Card flush>
        <Loaded query={findings}>
          {({ items, total, forbidden }) => (
            <>
              {forbidden ? <NoAccess /> : total === 0 && <NoFindings isFiltered={Object.keys(view).length > 0} />}
              <OpenResolution value={(clusterPath) => setView({ resolve: clusterPath })}>
                <FindingList findings={items} />
              </OpenResolution>
              <OffsetPager
                offset={Number(view.offset ?? 0)}
                total={total}
                onMove={(offset) => setView({ offset: offset ? String(offset) : undefined })}
              />
            </>
          )}
        </Loaded>
      </Card>
      <CloseDialog value={() => setView({ resolve: undefined })}>
        {resolve && <ResolveDialog key={resolve} clusterPath={resolve} />}
      </CloseDialog>
    </FindingsFrame>
  );
}
