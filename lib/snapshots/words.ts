import { count, plural } from '../numbers';
import type { JobView, RestoreView } from './api';
import type { Changes } from './report';

/* For the pages and the CLI, so it loads no schema. */

export function describeCounts({ create, change, remove, unchanged }: Changes['counts']): string {
  return `${count(create)} created, ${count(change)} changed, ${count(remove)} removed, ${count(unchanged)} unchanged`;
}

const STEP_TITLES: Record<string, string> = {
  save: 'Saving',
  check: 'Checking the snapshot',
  'save-undo': 'Taking a snapshot to undo this with',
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
};

export function outcomeWord({ phase, complete }: JobView): 'Running' | 'Complete' | 'Partial' | 'Failed' {
  return phase !== 'Succeeded' ? phase : complete ? 'Complete' : 'Partial';
}

/** Whether a restore has found its plan to be the one that was confirmed, and so goes ahead. */
export const hasPassedPlan = ({ plan, planChanged }: RestoreView): boolean => plan !== undefined && !planChanged;
