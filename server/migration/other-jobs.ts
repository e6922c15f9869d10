import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { Issue } from '@/lib/migration/api';
import { jobIssues } from '@/lib/migration/checks/jobs';
import type { Transition } from '@/lib/migration/layout';
import { phaseOf, RESTORE_FORMAT } from '@/lib/snapshots/journal';
import { readRecord, recordsOf } from '@/lib/state';
import { lockHolders } from '../cluster/jobs/supervisor';
import type { KubeClient } from '../kube/client';
import { listAll } from './reads';

export function pathsOf({ from, to }: Transition): string[] {
  return [...new Set([...from.claims, ...to.claims].map(({ path }) => path))];
}

/**
 * A blocker that names the jobs on a migration's control planes. A restore counts even while it holds no lock, since
 * it may be half written and waiting for the next leader.
 */
export async function jobsInTheWay(client: KubeClient, transition: Transition): Promise<Issue[]> {
  const restores = (await listAll(client, CONFIG_MAPS, recordsOf(RESTORE_FORMAT)))
    .flatMap((record) => readRecord(RESTORE_FORMAT, record) ?? [])
    .filter((journal) => phaseOf(journal) === 'Running');
  const jobs = [...restores, ...(await lockHolders(client)).map(([job]) => job)];
  return jobIssues(jobs, pathsOf(transition));
}
