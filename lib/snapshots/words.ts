import { count, plural } from '../numbers';
import type { JobView, RestoreView } from './api';
import type { SnapshotUsage } from './policy-api';
import type { Changes } from './report';
import { formatSize } from './size';

/* For the pages and the CLI, so it loads no schema. */

export function describeCounts({ create, change, remove, unchanged }: Changes['counts']): string {
  return `${count(create)} created, ${count(change)} changed, ${count(remove)} removed, ${count(unchanged)} unchanged`;
}

const STEP_TITLES: Record<string, string> = {
  save: 'Saving',
  check: 'Checking the snapshot',
  'save-undo': 'Taking a snapshot so that this can be undone',
  compare: 'Comparing',
  restore: 'Restoring',
  tidy: 'Finishing',
};

export function describeProgress({ progress }: JobView): string {
  if (!progress) return 'Waiting for its turn';
  const { step, done, total } = progress;
  const amount = total > done ? `${count(done)} of ${count(total)} objects` : plural(done, 'object');
  return (STEP_TITLES[step] ?? step) + (done > 0 ? `, ${amount}` : '');
}

export const PURPOSE_NAMES = {
  manual: 'By hand',
  scheduled: 'Scheduled',
  undo: 'Before a restore',
  clone: 'For a clone',
  last: 'Before Destroy',
  uploaded: 'Uploaded',
};

export function outcomeWord({ phase, complete }: JobView): 'Running' | 'Complete' | 'Partial' | 'Failed' {
  return phase !== 'Succeeded' ? phase : complete ? 'Complete' : 'Partial';
}

/** Whether a restore has found its plan to be the one that was confirmed, and so goes ahead. */
const hasPassedPlan = ({ plan, planChanged }: RestoreView): boolean => plan !== undefined && !planChanged;

export function describeUsage({ usedBytes, ownBytes, limitBytes }: SnapshotUsage): string {
  const own = ownBytes === usedBytes ? '' : ` This tenant's own take ${formatSize(ownBytes)}.`;
  return `The organisation's snapshots take ${formatSize(usedBytes)} of ${formatSize(limitBytes)}.${own}`;
}

/** Whether it has also taken its undo, if it takes one, so that nothing is left that could refuse it. */
export const isUnderWay = (job: RestoreView): boolean =>
  hasPassedPlan(job) && (job.undo !== undefined || job.withoutUndo === true);

/** What makes a job Partial. Only the items that are listed say which of the two they are. */
export function describeShortfall({ skipped, skippedCount }: JobView): string {
  const differing = skipped.filter(({ differs }) => differs).length;
  if (differing === 0) return `${count(skippedCount)} skipped`;
  if (skippedCount > skipped.length) return `${count(skippedCount)} skipped or different from the snapshot`;
  const rest = skippedCount > differing ? `, and ${count(skippedCount - differing)} skipped` : '';
  return `${plural(differing, 'difference')} from the snapshot${rest}`;
}
