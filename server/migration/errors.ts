import { AppError } from '@/lib/errors';
import type { Issue } from '@/lib/migration/api';
import { describeIssue } from '@/lib/migration/issue';

/** The cluster is not as the run needs it to be, and trying again will not change that. */
export function refusal(message: string): AppError {
  return new AppError('MigrationBlocked', message);
}

export function requireNoBlockers({ blockers }: { blockers: Issue[] }): void {
  if (blockers.length > 0) throw refusal(blockers.map(describeIssue).join(' '));
}
