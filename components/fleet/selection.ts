import { createContext, useMemo, useState } from 'react';
import { keyOf, type Ref } from '@/lib/kube/object';

export type Chosen = Required<Ref>;

/** It names each control plane, even after "Select all", so one that appears later is never acted on. */
export interface Selection {
  chosen: ReadonlyMap<string, Chosen>;
  /** How many were unselected since the user's last choice, because the filter no longer matches them. */
  dropped: number;
  set(rows: Chosen[], isChosen: boolean): void;
  drop(rows: Chosen[]): void;
  clear(): void;
}

/** Undefined for a user who can change nothing. */
export const SelectionContext = createContext<Selection | undefined>(undefined);

type State = Pick<Selection, 'chosen' | 'dropped'>;

const EMPTY: State = { chosen: new Map(), dropped: 0 };

function withRows({ chosen }: State, rows: Chosen[], isChosen: boolean): State['chosen'] {
  const next = new Map(chosen);
  for (const { namespace, name } of rows)
    if (isChosen) next.set(keyOf({ namespace, name }), { namespace, name });
    else next.delete(keyOf({ namespace, name }));
  return next;
}

/** It ends with its filter. While it is empty it keeps its identity, so that typing draws no checkbox again. */
export function useSelection(filterKey: string): Selection {
  const [state, setState] = useState(EMPTY);
  const [currentKey, setCurrentKey] = useState(filterKey);
  if (currentKey !== filterKey) {
    setCurrentKey(filterKey);
    setState(EMPTY);
  }
  return useMemo(
    () => ({
      ...state,
      set: (rows, isChosen) => setState((last) => ({ chosen: withRows(last, rows, isChosen), dropped: 0 })),
      drop: (rows) =>
        setState((last) => {
          const chosen = withRows(last, rows, false);
          return { chosen, dropped: last.dropped + last.chosen.size - chosen.size };
        }),
      clear: () => setState(EMPTY),
    }),
    [state],
  );
}
