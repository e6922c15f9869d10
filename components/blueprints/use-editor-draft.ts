import { usePathname, useSearchParams } from 'next/navigation';
import { useState } from 'react';
import type { BlueprintDetail } from '@/lib/blueprints/api';
import type { BlueprintForm } from '@/lib/blueprints/form';
import { loadStored, saveStored } from '../ui/storage';

export interface EditorDraft {
  /** As it was when the form opened, so that someone else's edit is a conflict and not overwritten. */
  base?: BlueprintDetail;
  form: BlueprintForm;
  naming: { kind?: string; namespace?: string; name?: string };
}

interface Editing {
  draft: EditorDraft;
  edit(changes: Partial<EditorDraft>): void;
  /** The form began with what the user had typed on an earlier visit. */
  isRestored: boolean;
  discard(): void;
  /** Once it has been saved. The form stays as it is while the next page loads. */
  forget(): void;
}

/** What has been typed is kept for as long as the tab is open, for each user and each editor's URL. */
export function useEditorDraft(user: string, fresh: EditorDraft): Editing {
  const key = `planedeck.blueprint-draft.1.${user} ${usePathname()}?${useSearchParams()}`;
  const [{ draft, isRestored }, setState] = useState(() => {
    const stored = loadStored<EditorDraft>('sessionStorage', key);
    return { draft: stored ?? fresh, isRestored: stored !== undefined };
  });
  const forget = (): void => saveStored('sessionStorage', key, undefined);
  return {
    draft,
    isRestored,
    forget,
    edit(changes) {
      setState({ draft: { ...draft, ...changes }, isRestored });
      saveStored('sessionStorage', key, { ...draft, ...changes });
    },
    discard() {
      setState({ draft: fresh, isRestored: false });
      forget();
    },
  };
}
