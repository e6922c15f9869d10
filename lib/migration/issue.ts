/** Something that a plan found, with every object that it applies to. */
export interface Issue {
  code: string;
  message: string;
  remedy: string;
  subjects: string[];
  /** A blocker that the admin's word can lift. */
  acknowledgeable?: boolean;
}

export interface PlanIssues {
  blockers: Issue[];
  warnings: Issue[];
}

/** The issue if it applies to anything, so that a check is one expression. */
export function issue(code: string, subjects: string[], message: string, remedy: string): Issue[] {
  return subjects.length > 0 ? [{ code, message, remedy, subjects: [...new Set(subjects)].sort() }] : [];
}

export function acknowledgeable(issues: Issue[]): Issue[] {
  return issues.map((found) => ({ ...found, acknowledgeable: true }));
}

/** Joins the checks' results. A blocker that was acknowledged stays in view as a warning. */
export function judge(results: Partial<PlanIssues>[], acknowledged: string[]): PlanIssues {
  const blockers = results.flatMap((result) => result.blockers ?? []);
  const lifted = blockers.filter((found) => found.acknowledgeable && acknowledged.includes(found.code));
  return {
    blockers: blockers.filter((found) => !lifted.includes(found)),
    warnings: [...lifted, ...results.flatMap((result) => result.warnings ?? [])],
  };
}

export function listSome(items: string[], limit = 5): string {
  const rest = items.length - limit;
  return items.slice(0, limit).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function describeIssue({ message, subjects, remedy }: Issue): string {
  return `${message} (${listSome(subjects)}) ${remedy}`;
}
