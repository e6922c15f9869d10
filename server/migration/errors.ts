import { AppError } from '@/lib/errors';
import type { Issue } from '@/lib/migration/api';
import { describeIssue } from '@/lib/migration/issue';
import { listSome } from '@/lib/text';

/** The cluster is not as the run needs it to be, and trying again will not change that. */
export function refusal(message: string): AppError {
  return new AppError('MigrationBlocked', message);
}

/** A resume or a rollback begins by taking the edits up, so neither loses them. */
export function changedMeanwhile(changes: string[]): AppError {
  return refusal(
    `Going on would lose what was done since the backup: ${listSome(changes)}. Resume it or roll it back, either of which keeps edits. If something was made, delete that first.`,
  );
}

export function requireNoBlockers({ blockers }: { blockers: Issue[] }): void {
  if (blockers.length > 0) throw refusal(blockers.map(describeIssue).join(' '));
}
