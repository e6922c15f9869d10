import { entryOf, type Code } from '../problems/catalogue';
import { listSome } from '../text';
import type { Issue, PlanIssues } from './api';

type Wording = Partial<Pick<Issue, 'message' | 'remedy'>>;

/** For a guard's problem of which the catalogue has nothing to tell a plan. */
const AS_IT_IS = {
  message: 'This is wrong already, and is copied as it is.',
  remedy: 'Repair it first, or afterwards.',
};

/** The issue if it applies to anything, so that a check is one expression. `exact` replaces the catalogue's words. */
export function issue(code: Code, subjects: string[], exact?: Wording): Issue[] {
  const { message, remedy, acknowledgeable } = { ...AS_IT_IS, ...entryOf(code).plan, ...exact };
  return subjects.length > 0
    ? [{ code, message, remedy, subjects: [...new Set(subjects)].sort(), acknowledgeable }]
    : [];
}

/** A blocker that was acknowledged stays in view as a warning. */
export function judge(issues: Issue[], acknowledged: string[] = []): PlanIssues {
  const blockers = issues.filter(({ code }) => entryOf(code).plan?.blocks);
  const lifted = blockers.filter((found) => found.acknowledgeable && acknowledged.includes(found.code));
  return {
    blockers: blockers.filter((found) => !lifted.includes(found)),
    warnings: [...lifted, ...issues.filter((found) => !blockers.includes(found))],
  };
}

export function describeIssue({ message, subjects, remedy }: Issue): string {
  return `${message} (${listSome(subjects)}) ${remedy}`;
}
