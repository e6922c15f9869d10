import { AppError } from '@/lib/errors';
import type { CancelledJob, JobSummary } from '@/lib/jobs/api';
import { compareText } from '@/lib/kube/object';
import type { List } from '@/lib/schemas/replies';
import type { Context } from '../cluster/cluster';
import type { ListedJob } from '../cluster/jobs/supervisor';
import { readOnlyRefusal } from '../kube/client';
import { JOB_LISTS } from './kinds';

export async function listJobs(context: Context): Promise<List<JobSummary>> {
  const items = (await jobsOf(context)).map((job) => ({ ...job, cancel: undefined }));
  return { items: items.sort((a, b) => compareText(a.startedAt, b.startedAt)) };
}

/** It works during a migration too. Another tenant's job gets the same answer as one that does not exist. */
export async function cancelJob(context: Context, { id }: { id: string }): Promise<CancelledJob> {
  const job = (await jobsOf(context)).find((each) => each.id === id);
  if (!job) throw new AppError('NotFound', `There is no unfinished job ${id} that you may cancel. It may have ended.`);
  if (!context.actor.client.canWrite) throw readOnlyRefusal();
  return { id, kind: job.kind, outcome: await job.cancel() };
}

async function jobsOf({ cluster, actor }: Context): Promise<ListedJob[]> {
  const opened = await cluster.openList(actor);
  return (await Promise.all(JOB_LISTS.map((list) => list(opened)))).flat();
}
