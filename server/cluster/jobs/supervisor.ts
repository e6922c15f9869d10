import { AppError, isAppError, messageOf } from '@/lib/errors';
import { jobLabelSchema, type JobLabel, type JobSummary } from '@/lib/jobs/api';
import { nextToStart, type Contender } from '@/lib/jobs/slots';
import type { Lease } from '@/lib/kube/core';
import type { ObjectMeta } from '@/lib/kube/object';
import { LEASES } from '@/lib/kube/resources';
import { holdsPath, MIGRATION_LOCK } from '@/lib/migration/journal';
import { isUnderWay } from '@/lib/migration/phase';
import { recordMeta, recordSelector, STATE_NAMESPACE, type RecordFormat } from '@/lib/state';
import type { KubeClient } from '../../kube/client';
import { log } from '../../process/log';
import { backoff, sleep } from '../../process/timing';
import type { Manager } from '../manager';
import { cancelHolder, heldLease, JobLock, jobHolding, type LockType } from './lock';

/** The stored name dates from when only snapshots and restores took this lock. */
const PATH_LOCK = { record: 'contents-lock', version: '1' };
/** How long a request waits for a brief job, such as a scheduled snapshot, before it is refused. */
const PATIENCE_MS = 5_000;
const POLL_MS = 250;
const MAX_BACKOFF_MS = 5_000;

/** A job that acts on the control plane at one cluster path. */
export type PathJob = JobLabel & { clusterPath: string };

/** A job as its kind lists it for one reader. `cancel` resolves to the state that it has left. */
export type ListedJob = JobSummary & { cancel(): Promise<string> };

/** The jobs of one kind that the leader runs, so that they outlive the request and the replica that asked for them. */
export interface JobQueue {
  /** Those that could start now, the oldest first. A job that an earlier leader left unfinished is among them. */
  waiting(): (PathJob & { namespace: string; isScheduled?: boolean })[];
  /** It is called with the path's lock held. The job is tried again for as long as `waiting` lists it. */
  run(job: PathJob, lock: JobLock, term: AbortSignal): Promise<void>;
}

export function pathLock(clusterPath: string): LockType {
  const lock = recordMeta(PATH_LOCK, `contents-${clusterPath}`);
  const wayOn = 'Wait for it to end, or cancel it on the Jobs page or with "planedeck cancel".';
  const describeHolder: LockType['describeHolder'] = (job) =>
    `${job ? `The ${job.kind} ${job.id}` : 'Another job'} is acting on this control plane. ${wayOn}`;
  return { lock, busy: 'JobRunning', describeHolder, journal: PATH_LOCK, isTransient: true };
}

/** The jobs that hold a lock of these kinds, on any replica. A Lease that names no job is left out. */
export async function lockHolders(client: KubeClient, ...formats: RecordFormat[]): Promise<[JobLabel, Lease][]> {
  const selection = { namespace: STATE_NAMESPACE, labelSelector: recordSelector(PATH_LOCK, ...formats) };
  return (await client.list(LEASES, selection)).items.flatMap((lease): [JobLabel, Lease][] => {
    const job = jobHolding(lease);
    return job ? [[job, lease]] : [];
  });
}

/**
 * Lets one job at a time act on a control plane, cancels jobs, and shares the leader's slots among tenants.
 *
 * A job takes the Lease of its cluster path and then looks for a migration. A migration, which may concern thousands of
 * paths, takes its one Lease and then looks for jobs on them. Whichever comes second sees the other, and gives way.
 * From then on the migration's journal holds its paths, even while it is interrupted.
 */
export class JobSupervisor {
  private readonly queues: JobQueue[] = [];
  private alarm = new AbortController();

  constructor(private readonly manager: Manager) {
    manager.lead((term) => this.schedule(term));
  }

  /** Call before the manager starts. */
  addQueue(queue: JobQueue): void {
    this.queues.push(queue);
  }

  /** Has the leader look at its queues now, and not at its next round. */
  wake(): void {
    this.alarm.abort();
  }

  /** Runs a job within a request, while it holds its path. It should stop when `lock.cancelled` aborts. */
  async onPath<T>(job: PathJob, work: (lock: JobLock) => Promise<T>): Promise<T> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
      this.requireUnmoved(job);
      const lock = await this.takePath(job).catch((error: unknown) => {
        if (!isAppError(error, 'JobRunning') || Date.now() > deadline) throw error;
      });
      if (lock) return lock.during(work);
    }
  }

  /** It is said to tenants, so it names neither the move nor where that goes. */
  requireUnmoved(place: Pick<PathJob, 'clusterPath' | 'namespace'>): void {
    if (!this.isMoving(place)) return;
    const wayOn = 'Try again when that has ended. If it has stopped, a platform admin can resume or abandon it.';
    throw new AppError('MigrationInProgress', `This control plane is being moved. ${wayOn}`);
  }

  /** For the kinds that have no journal to list: their lock is all that shows them. */
  async lockHolders(...formats: RecordFormat[]): Promise<[JobLabel, Lease][]> {
    return lockHolders(this.manager.service, ...formats);
  }

  /** Resolves once the job has let go of this lock, or at once if it does not hold it. */
  async cancel(lock: ObjectMeta, id: string, by: string): Promise<void> {
    const lease = await heldLease(this.manager.service, lock);
    if (lease && jobHolding(lease)?.id === id) await cancelHolder(this.manager.service, lease, by);
  }

  isMoving(place: Pick<PathJob, 'clusterPath' | 'namespace'>): boolean {
    return this.manager.migrations.unfinished.some((each) => isUnderWay(each) && holdsPath(each, place));
  }

  private async takePath(job: PathJob): Promise<JobLock> {
    const { service, migrations } = this.manager;
    const lock = await JobLock.take(service, pathLock(job.clusterPath), jobLabelSchema.parse(job));
    try {
      // Until the cache has its journal, nobody knows which paths a migration is going to hold.
      const isStarting = (await heldLease(service, MIGRATION_LOCK)) && !migrations.unfinished.some(isUnderWay);
      if (isStarting) throw new AppError('JobRunning', 'A migration is starting. Try again in a moment.');
      this.requireUnmoved(job);
      return lock;
    } catch (error) {
      await lock.release();
      throw error;
    }
  }

  private async schedule(term: AbortSignal): Promise<void> {
    const { fleet } = this.manager;
    const running = new Set<Contender & { since: number }>();
    /** The jobs that could not be run, which are left alone for a while so that others get the slot. */
    const setbacks = new Map<string, { count: number; until: number }>();

    const start = async (next: Contender & { job: PathJob; queue: JobQueue }): Promise<void> => {
      const { job, queue } = next;
      const entry = { ...next, since: performance.now() };
      running.add(entry);
      try {
        await (await this.takePath(job)).during((lock) => queue.run(job, lock, term));
        setbacks.delete(job.clusterPath);
      } catch (error) {
        const { count = 0 } = setbacks.get(job.clusterPath) ?? {};
        setbacks.set(job.clusterPath, { count: count + 1, until: performance.now() + backoff(count, MAX_BACKOFF_MS) });
        if (count % 10 === 1 && !term.aborted && !isAppError(error, 'JobRunning', 'MigrationInProgress'))
          log.warn('cannot run a job, and will try again', { id: job.id, cause: messageOf(error) });
      }
      running.delete(entry);
      this.wake();
    };

    for (; !term.aborted; await sleep(POLL_MS, this.alarm.signal)) {
      if (this.alarm.signal.aborted) this.alarm = new AbortController();
      const now = performance.now();
      const waiting = this.queues.flatMap((queue) =>
        queue.waiting().flatMap((job) => {
          const { clusterPath, namespace: tenant, isScheduled } = job;
          if (this.isMoving(job) || (setbacks.get(clusterPath)?.until ?? 0) > now) return [];
          return {
            job,
            queue,
            clusterPath,
            tenant,
            isScheduled,
            organisation: fleet.ancestorsOf(tenant).at(-1) ?? tenant,
          };
        }),
      );
      for (const [path, { until }] of setbacks) if (now - until > 2 * MAX_BACKOFF_MS) setbacks.delete(path);
      for (;;) {
        const ages = [...running].map((each) => ({ ...each, runningMs: now - each.since }));
        const next = nextToStart(waiting, ages);
        if (!next) break;
        void start(next);
      }
    }
  }
}
