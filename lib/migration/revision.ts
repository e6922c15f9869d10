import type { KubeObject } from '../kube/object';
import type { Code } from '../problems/catalogue';
import type { Issue, PlanIssues } from './api';
import type { Backup } from './backup';
import { judge } from './issue';

/** A backup brought up to date with the cluster and checked again, which is how a rollback or a resume begins. */
export interface Revision extends PlanIssues {
  /** Turned the way that the run will go. */
  transition: Backup;
  /** Objects whose edits cannot go along. */
  overwritten: KubeObject[];
  /** What gives a copy the edits that were made to the other, where both exist. */
  patches: { object: KubeObject; patch: object }[];
}

/** The destination is fixed by now, and was judged when the objects were first put there. */
const SETTLED: Code[] = ['InvalidNamespace', 'ReservedNamespace', 'PointsOutsideNamespace'];

/** In place of the remedies that offer another destination. */
const REMEDIES: Partial<Record<Code, string>> = {
  AlreadyExists: 'Move or delete one of the objects that share the name.',
  ManagementNamespaceShared: 'Move or delete the other control plane that has this management namespace.',
  NamespaceTerminating: 'Wait until it has gone.',
  QuotaExceeded: 'Raise the quota, or make room under it.',
  RouteNameTaken: 'Remove the other route.',
};

export function judgeRevision(issues: Issue[], acknowledged: string[]): PlanIssues {
  // Whatever else is wrong with a tenant that has gone no longer matters.
  const gone = issues.filter(({ code }) => code === 'TenantGone');
  const relevant = (gone.length > 0 ? gone : issues).filter(({ code }) => !SETTLED.includes(code));
  return judge(
    relevant.map((found) => ({ ...found, remedy: REMEDIES[found.code] ?? found.remedy })),
    acknowledged,
  );
}
