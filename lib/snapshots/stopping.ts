import { isRestore, type ContentsJournal } from './journal';

/** The state that a snapshot or a restore leaves if it stops where it is, and the way on. */
export function stateLeftBy(journal: ContentsJournal): string {
  if (isRestore(journal) && journal.kind === 'clone')
    return 'The clone is incomplete and is not Ready. Restore the whole snapshot into it, or delete it.';
  if (journal.standing !== 'between') return 'Nothing was changed.';
  const undo =
    isRestore(journal) && journal.undo ? ` To go back, restore the snapshot ${journal.undo} with prune.` : '';
  return `Part of it was restored, and another restore does the rest.${undo}`;
}

/** The same beforehand. A restore may begin to write between the question and the answer. */
export function ifCancelled(journal: ContentsJournal): string {
  if (!isRestore(journal)) return 'No snapshot is kept, and the control plane is not changed.';
  if (journal.kind === 'preview') return 'The control plane is not changed.';
  return journal.kind === 'clone'
    ? 'The clone stays incomplete and not Ready, until you restore into it or delete it.'
    : 'What it has written stays, and a write that was already sent may still arrive. You can then undo it, or restore again.';
}
