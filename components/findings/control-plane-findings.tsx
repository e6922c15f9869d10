'use client';

import type { ReactNode } from 'react';
import { useOwnFindings } from '../shared/own-findings';
import { Card } from '../ui/card';
import { FindingList } from './finding-list';

/** The findings of this page's control plane, if it has any. */
export function ControlPlaneFindings({ pressingOnly }: { pressingOnly?: boolean }): ReactNode {
  const findings = useOwnFindings().filter(({ severity }) => !pressingOnly || severity !== 'info');
  if (findings.length === 0) return null;
  return (
    <Card title="Findings" flush>
      <FindingList findings={findings} hideSubject />
    </Card>
  );
}
