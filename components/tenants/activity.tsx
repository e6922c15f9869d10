'use client';

import type { ReactNode } from 'react';
import { ACTIVITY_CAP } from '@/lib/activity/record';
import { ActivityList } from '../shared/activity-list';
import { Card } from '../ui/card';
import { useTenant } from './queries';

export function TenantActivity(): ReactNode {
  return (
    <Card flush>
      <ActivityList namespace={useTenant().name} limit={ACTIVITY_CAP} />
    </Card>
  );
}
