import { CircleAlert, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { FILTER_KEYS } from '@/lib/fleet/search';
import { plural } from '@/lib/numbers';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { EmptyState, InvalidFilter } from '../ui/states';
import type { FleetView } from './view';

/* What a list of control planes says of those that its filters leave out. */

export const isNarrowed = (view: FleetView): boolean => Boolean(view.cursor) || FILTER_KEYS.some((key) => view[key]);

const without = (keys: string[]): FleetView => Object.fromEntries(keys.map((key) => [key, undefined]));

interface Props {
  view: FleetView;
  similar?: string[];
  onChange(changes: FleetView): void;
}

export function NoMatch({ view, similar = [], onChange }: Props): ReactNode {
  return (
    <EmptyState icon={SearchX} title="No control plane matches" aboutFleet>
      {view.holds && <p>A type is named by its plural and group, such as deployments.apps.</p>}
      {similar.map((type) => (
        <button key={type} type="button" className="link" onClick={() => onChange({ holds: type })}>
          Look for {type}
        </button>
      ))}
      <Button onClick={() => onChange(without(FILTER_KEYS))}>Show all</Button>
    </EmptyState>
  );
}

const PAGING_KEYS = ['sort', 'cursor', 'limit'] as const;

/** In place of a list whose URL the server refused. There is no `message` when the search bar shows the mistake. */
export function RefusedView({ view, message, onChange }: Omit<Props, 'similar'> & { message?: string }): ReactNode {
  if (!message) return <InvalidFilter />;
  const isPaged = PAGING_KEYS.some((key) => view[key]);
  return (
    <EmptyState icon={CircleAlert} title="This link has a mistake">
      <p role="alert">{message}</p>
      <Button onClick={() => onChange(without(isPaged ? [...PAGING_KEYS] : FILTER_KEYS))}>
        {isPaged ? 'Reset the order and the page' : 'Clear the filters'}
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
