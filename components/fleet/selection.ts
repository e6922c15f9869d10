import { createContext, useState } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import { keyOf } from '@/lib/kube/object';

export interface Selection {
  /** `all` is whatever the filter matches, on every page. */
  chosen: ReadonlyMap<string, FleetRow> | 'all';
  has(row: FleetRow): boolean;
  set(rows: FleetRow[], isChosen: boolean): void;
  chooseAll(): void;
  clear(): void;
}

/** Undefined for a user who can change nothing. */
export const SelectionContext = createContext<Selection | undefined>(undefined);

/** It ends with its filter, so that no row is acted on which the list does not show. */
export function useSelection(filterKey: string, page: FleetRow[]): Selection {
  const [chosen, choose] = useState<Selection['chosen']>(new Map());
  const [chosenUnder, setChosenUnder] = useState(filterKey);
  if (chosenUnder !== filterKey) {
    setChosenUnder(filterKey);
    choose(new Map());
  }
  return {
    chosen,
    has: (row) => chosen === 'all' || chosen.has(keyOf(row)),
    set(rows, isChosen) {
      const next = new Map(chosen === 'all' ? page.map((row) => [keyOf(row), row]) : chosen);
      for (const row of rows)
        if (isChosen) next.set(keyOf(row), row);
        else next.delete(keyOf(row));
      choose(next);
    },
    chooseAll: () => choose('all'),
    clear: () => choose(new Map()),
  };
}
