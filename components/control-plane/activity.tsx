'use client';

import type { ReactNode } from 'react';
import { ACTIVITY_CAP } from '@/lib/activity/record';
import { ActivityList } from '../shared/activity-list';
import { Card } from '../ui/card';
import { EmptyState } from '../ui/states';
import { useRouteRef } from '../ui/use-route-ref';

export function ControlPlaneActivity(): ReactNode {
  const { namespace, name } = useRouteRef();
  return (
    <Card flush>
      {namespace ? (
        <ActivityList namespace={namespace} controlPlane={name} limit={ACTIVITY_CAP} />
      ) : (
        <EmptyState title="Activity is kept by namespace">This control plane has none until it is migrated.</EmptyState>
      )}
    </Card>
  );
}
