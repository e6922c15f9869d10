'use client';

import type { ReactNode } from 'react';
import { FilteredActivity } from '../shared/filtered-activity';
import { Card } from '../ui/card';
import { useTenant } from './queries';

export function TenantActivity(): ReactNode {
  return (
    <Card flush>
      <FilteredActivity namespace={useTenant().name} />
    </Card>
  );
}
