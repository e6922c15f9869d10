'use client';

import type { ReactNode } from 'react';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { Card } from '../ui/card';
import { useRouteRef } from '../ui/use-route-ref';
import { FindingList } from './finding-list';

/** The findings of this page's control plane, if it has any. */
export function ControlPlaneFindings(): ReactNode {
  const { data } = useCall('GET /findings', { query: useRouteRef() }, POLLED);
  const findings = data?.items.filter(({ kind }) => kind === 'ControlPlane') ?? [];
  if (findings.length === 0) return null;
  return (
    <Card title="Findings" flush>
      <FindingList findings={findings} hideSubject />
    </Card>
  );
}
