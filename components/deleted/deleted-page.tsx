'use client';

import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { FleetTabs } from '../shared/fleet-tabs';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { OffsetPager } from '../ui/pager';
import { SearchBox } from '../ui/field';
import { EmptyState, Loaded, NoAccess } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { DeletedList } from './deleted-list';

export function DeletedPage(): ReactNode {
  const [{ q, offset = '0' }, setView] = useUrlState<'q' | 'offset'>();
  const query = { q, offset: Number(offset), limit: DEFAULT_PAGE_SIZE };
  const deleted = useCall('GET /deleted-control-planes', { query }, AS_TYPED);
  return (
    <Page title="Control planes" actions={<ButtonLink href="/findings/retained">Retained data</ButtonLink>}>
      <FleetTabs />
      <SearchBox
        placeholder="Search names, tenants and users"
        value={q}
        onChange={(text) => setView({ q: text, offset: undefined })}
      />
      <Card flush>
        <Loaded query={deleted}>
          {({ items, total, forbidden }) => (
            <>
              {forbidden && <NoAccess />}
              {!forbidden && total === 0 && (
                <EmptyState
                  icon={Trash2}
                  title={q ? 'No deleted control plane matches' : 'Nothing has been deleted lately'}
                >
                  A deleted control plane is listed here for 30 days, or for as long as its data is kept.
                </EmptyState>
              )}
              <DeletedList items={items} />
              <OffsetPager offset={query.offset} total={total} onMove={(next) => setView({ offset: String(next) })} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
