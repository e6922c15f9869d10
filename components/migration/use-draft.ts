import { useState } from 'react';
import type { Inventory } from '@/lib/migration/api';
import { EMPTY_DRAFT, type Draft } from '@/lib/migration/assign';

function load(key: string): Draft {
  try {
    const saved = JSON.parse(localStorage.getItem(key) ?? '') as Partial<Draft>;
    return saved.version === EMPTY_DRAFT.version ? { ...EMPTY_DRAFT, ...saved } : EMPTY_DRAFT;
  } catch {
    return EMPTY_DRAFT;
  }
}

export type EditDraft = (changes: Partial<Draft>) => void;

export interface DraftProps {
  inventory: Inventory;
  draft: Draft;
  edit: EditDraft;
}

/** The wizard's choices, kept in this browser for each cluster so that a reload loses none. */
export function useDraft(cluster: string): [Draft, EditDraft] {
  const key = `planedeck.migration-draft.${cluster}`;
  const [draft, setDraft] = useState(() => load(key));
  const edit: EditDraft = (changes) => {
    const next = { ...draft, ...changes };
    setDraft(next);
    try {
      localStorage.setItem(key, JSON.stringify(next));
    } catch {
      // Storage is full or switched off. The draft then lasts as long as the page.
    }
  };
  return [draft, edit];
}
