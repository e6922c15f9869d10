import { AppError } from '@/lib/errors';
import { purgerOf } from '@/lib/findings/retained';
import type { CancelledJob, JobKind, JobLabel, JobSummary } from '@/lib/jobs/api';
import { compareText } from '@/lib/kube/object';
import { isUnderWay } from '@/lib/migration/phase';
import { PLATFORM_ADMIN, rotatePermission, type Permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import type { List } from '@/lib/schemas/replies';
import { STATE_NAMESPACE } from '@/lib/state';
import type { Context, ReadContext } from '../cluster/cluster';
import type { ListedJob } from '../cluster/jobs/supervisor';
import { cancelPurge } from '../findings/retained';
import { RESOLUTION_LOCK } from '../findings/shared-paths/commands';
import { readOnlyRefusal } from '../kube/client';
import { stopRun } from '../migration/abandon';
import { loadJournal, readJournals } from '../migration/storage';
import { contentsJobs } from '../snapshots/cancel';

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

/** Each lists the unfinished jobs of some kinds that the actor may cancel, and their control planes' required snapshots. */
const JOB_LISTS = [contentsJobs, requestJobs, migrations, bulkChanges, purges];

/** The kinds that run within a request. Their lock is all that it takes to list and cancel them. */
const REQUEST_JOBS: Partial<Record<JobKind, { needs(job: JobLabel): Permission; leaves: string }>> = {
  rotation: {
    needs: ({ namespace, controlPlane: name }) => rotatePermission({ namespace, name }),
    leaves: 'The old tokens may still work. Rotate again to be sure that they have ended.',
  },
  'add-on': {
    needs: ({ namespace, controlPlane: name }) => rotatePermission({ namespace, name }),
    leaves: 'What it has applied stays. Planedeck applies the rest when no other job is acting on the control plane.',
  },
  resolution: {
    needs: () => PLATFORM_ADMIN,
    leaves: 'What it has done stays. Resolve the path again to do what is left, or abandon the resolution.',
  },
};

async function requestJobs({ actor, services }: ReadContext): Promise<ListedJob[]> {
  const supervisor = services.jobs;
  const listed = new Map<string, ListedJob>();
  // A resolution holds its path's lock at times. Its own comes later in the list, and is the one that cancels it.
  for (const [job, { metadata }] of await supervisor.lockHolders(RESOLUTION_LOCK)) {
    const kind = REQUEST_JOBS[job.kind];
    if (!kind || !(await actor.can(kind.needs(job)))) continue;
    const cancel = async (): Promise<string> => {
      await actor.require(kind.needs(job), { now: true });
      await supervisor.cancel(metadata, job.id, actor.identity.username);
      const { namespace, controlPlane } = job;
      actor.record({ namespace, controlPlane, action: `cancelled the ${job.kind} ${job.id}` });
      return kind.leaves;
    };
    listed.set(job.id, { ...job, state: 'Running', ifCancelled: kind.leaves, cancel });
  }
  return [...listed.values()];
}

/** A migration is stopped with the admin's own rights, like everything else that is done to one. */
async function migrations({ actor, services }: ReadContext): Promise<ListedJob[]> {
  if (!(await actor.isPlatformAdmin())) return [];
  const { client, identity } = actor;
  const { journals } = await readJournals(client, services.migrations.journals());
  return journals.filter(isUnderWay).map(({ id, kind, phase, from = [], to, history: [first] }) => {
    const held = kind === 'scope' ? 'the fleet stays read-only' : 'no other job can act on its control planes';
    const leaves = `It stays Interrupted where it stopped, and ${held} until you resume it, roll it back or abandon it, on its page or with "planedeck migrate".`;
    const cancel = async (): Promise<string> => {
      await actor.require(PLATFORM_ADMIN, { now: true });
      await stopRun({ client, username: identity.username }, id);
      if (!isUnderWay(await loadJournal(client, id)))
        return 'It had already taken its last step. You can roll it back.';
      const action = 'stopped the move of control planes from or to this tenant, which is now unfinished';
      const told = [...from, to ?? []].flat().map((namespace) => ({ namespace, action }));
      if (phase === 'Running') actor.record({ action: `cancelled the migration ${id}` }, ...told);
      return leaves;
    };
    const state = phase === 'Running' ? phase : 'Interrupted';
    const start = { user: first?.by, startedAt: first?.at ?? '' };
    return { id, kind: kind === 'scope' ? 'migration' : kind, state, ...start, ifCancelled: leaves, cancel };
  });
}

/** A bulk change acts with its user's own credentials, and nobody else sees it. */
async function bulkChanges({ actor: { identity }, services }: ReadContext): Promise<ListedJob[]> {
  const changes = services.bulkChanges;
  const user = identity.username;
  const journals = await changes.latest(user);
  const leaves = 'The control planes that it has changed stay changed, and the others are left as they are.';
  return journals.flatMap(({ id, phase: state, history: [first] }) => {
    if (state === 'Finished') return [];
    const cancel = (): Promise<string> => changes.abandon(identity, id).then(() => leaves);
    return { id, kind: 'bulk change', state, user, startedAt: first?.at ?? '', ifCancelled: leaves, cancel };
  });
}

/** A purge has no journal. The control plane through which it erases the data stands for it. */
async function purges(opened: ReadContext): Promise<ListedJob[]> {
  if (!(await opened.actor.isPlatformAdmin())) return [];
  const mayBeErased = 'The operator had been told to erase the data, so some or all of it may be gone.';
  const { fleet } = await opened.cluster.openAsAdmin(opened.actor);
  return fleet.controlPlanes.inNamespace(STATE_NAMESPACE).flatMap((purger) => {
    const { name: id, creationTimestamp: startedAt = '', deletionTimestamp } = purger.metadata;
    const clusterPath = pathOf(purger);
    if (id !== purgerOf(clusterPath).name || purger.spec.deletionPolicy !== 'Destroy') return [];
    const cancel = async (): Promise<string> =>
      (await cancelPurge(opened, { clusterPath })).mayBeErased ? mayBeErased : 'Nothing was erased.';
    const ifCancelled = deletionTimestamp
      ? mayBeErased
      : 'The data is kept, unless the operator begins to erase it first.';
    return { id, kind: 'purge', state: 'Running', clusterPath, startedAt, ifCancelled, cancel };
  });
}
