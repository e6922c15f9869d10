import { createContext, useState } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import { keyOf, type Ref } from '@/lib/kube/object';

export interface Selection {
  /** `all` is whatever the filter matches, on every page. */
  chosen: ReadonlyMap<string, Required<Ref>> | 'all';
  has(row: FleetRow): boolean;
  set(rows: FleetRow[], isChosen: boolean): void;
  chooseAll(): void;
  clear(): void;
}

/** Undefined for a user who can change nothing. */
export const SelectionContext = createContext<Selection | undefined>(undefined);

/** It ends with its filter, so that no row is acted on which the list does not show. */
export function useSelection(filterKey: string, page: FleetRow[]): Selection {
  const [state, setState] = useState<{ filterKey: string; chosen: Selection['chosen'] }>({
    filterKey,
    chosen: new Map(),
  });
  if (state.filterKey !== filterKey) setState({ filterKey, chosen: new Map() });
  const { chosen } = state;
  const choose = (next: Selection['chosen']): void => setState({ filterKey, chosen: next });
  const entry = ({ namespace, name }: FleetRow): [string, Required<Ref>] => [
    keyOf({ namespace, name }),
    { namespace, name },
  ];
  return {
    chosen,
    has: (row) => chosen === 'all' || chosen.has(keyOf(row)),
    set(rows, isChosen) {
      const next = new Map(chosen === 'all' ? page.map(entry) : chosen);
      for (const row of rows)
        if (isChosen) next.set(...entry(row));
        else next.delete(keyOf(row));
      choose(next);
    },
    chooseAll: () => choose('all'),
    clear: () => choose(new Map()),
  };
}
