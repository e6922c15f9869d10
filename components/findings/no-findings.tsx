import { SearchX, ShieldCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { EmptyState } from '../ui/states';

export function NoFindings({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return isFiltered ? (
    <EmptyState icon={SearchX} title="No finding matches" aboutFleet />
  ) : (
    <EmptyState icon={ShieldCheck} title="No findings" aboutFleet>
      Planedeck has noticed nothing wrong with the control planes that you can see.
    </EmptyState>
  );
}
