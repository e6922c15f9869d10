import { useState } from 'react';
import type { Inventory } from '@/lib/migration/api';
import { EMPTY_DRAFT, type Draft } from '@/lib/migration/assign';
import { loadStored, saveStored } from '../api/storage';

function load(key: string): Draft {
  const saved = loadStored<Partial<Draft>>('localStorage', key);
  return saved?.version === EMPTY_DRAFT.version ? { ...EMPTY_DRAFT, ...saved } : EMPTY_DRAFT;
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
    saveStored('localStorage', key, next);
  };
  return [draft, edit];
}
