import type { Issue } from '../api';
import { issue } from '../issue';

/** A blocker that names those of the running jobs which act on a migration's control planes. */
export function jobIssues(jobs: { kind: string; id: string; clusterPath?: string }[], paths: string[]): Issue[] {
  const held = new Set(paths);
  return issue(
    'JobRunning',
    jobs.flatMap(({ kind, id, clusterPath = '' }) => (held.has(clusterPath) ? `${kind} ${id} on ${clusterPath}` : [])),
  );
}
