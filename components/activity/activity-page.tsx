'use client';

import type { ReactNode } from 'react';
import { useSession } from '../api/queries';
import { FilteredActivity } from '../shared/filtered-activity';
import { Page } from '../shared/page';
import { Card } from '../ui/card';

export function ActivityPage(): ReactNode {
  const description = useSession().data?.platformAdmin
    ? 'Who did what across the fleet, also in tenants that have been deleted.'
    : 'Who did what in your tenants.';
  return (
    <Page title="History" description={description}>
      <Card flush>
        <FilteredActivity />
      </Card>
    </Page>
  );
}
