'use client';

import type { ReactNode } from 'react';
import { FilteredActivity } from '../shared/activity-list';
import { Card } from '../ui/card';
import { EmptyState } from '../ui/states';
import { useRouteRef } from '../ui/use-route-ref';

export function ControlPlaneActivity(): ReactNode {
  const { namespace, name } = useRouteRef();
  return (
    <Card flush>
      {namespace ? (
        <FilteredActivity namespace={namespace} controlPlane={name} />
      ) : (
        <EmptyState title="Activity is kept by tenant">This control plane has none until it is migrated.</EmptyState>
      )}
    </Card>
  );
}
