import type { Effect } from '../plan/api';
import { isRestore, phaseOf, type ContentsJournal, type SnapshotJournal } from './journal';

/** What deleting these snapshots does. `others` are the jobs on their path. A snapshot that failed holds nothing. */
export function snapshotErasures(snapshots: SnapshotJournal[], others: ContentsJournal[]): Effect[] {
  return snapshots
    .filter((snapshot) => phaseOf(snapshot) !== 'Failed')
    .map(({ id }): Effect => {
      const isForUndo = others.some((each) => isRestore(each) && each.undo === id);
      const note = isForUndo ? 'The restore that came after it can then no longer be undone.' : undefined;
      return { type: 'erased', what: 'snapshot', name: id, note };
    });
}
