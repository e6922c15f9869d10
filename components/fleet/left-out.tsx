import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { EmptyState } from '../ui/states';
import { FILTERS, type FleetView } from './filters';

/* What a list of control planes says of those that its filters leave out. */

export const isNarrowed = (view: FleetView): boolean => Boolean(view.cursor) || FILTERS.some((filter) => view[filter]);

interface Props {
  view: FleetView;
  similar?: string[];
  onChange(changes: FleetView): void;
}

export function NoMatch({ view, similar = [], onChange }: Props): ReactNode {
  return (
    <EmptyState icon={SearchX} title="No control plane matches">
      {view.holds && <p>A type is named by its plural and group, such as deployments.apps.</p>}
      {similar.map((type) => (
        <button key={type} type="button" className="link" onClick={() => onChange({ holds: type })}>
          Look for {type}
        </button>
      ))}
      <Button onClick={() => onChange(Object.fromEntries(FILTERS.map((filter) => [filter, undefined])))}>
        Show all
      </Button>
    </EmptyState>
  );
}

export function HoldsUnknown({ count }: { count?: number }): ReactNode {
  if (!count) return null;
  return (
    <Callout tone="info">
      This list leaves out {plural(count, 'control plane')} whose types are unknown. A control plane has to be measured
      first, and seeing its types takes the role reader or above.
    </Callout>
  );
}
