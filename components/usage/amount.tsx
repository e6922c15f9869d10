import type { ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import type { UsageTotals } from '@/lib/usage/api';
import type { Figure } from './figures';

export function Amount({ of, figure }: { of: UsageTotals; figure: Figure }): ReactNode {
  const value = of[figure.field];
  if (value === null)
    return <span className="text-muted">{figure.isSize && of.controlPlanes === 0 ? '–' : 'Unknown'}</span>;
  if (!figure.isSize || of.unmeasured === 0) return figure.format(value);
  return <span title={`${plural(of.unmeasured, 'control plane')} not measured in full`}>≥ {figure.format(value)}</span>;
}
