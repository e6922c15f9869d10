import type { JobSummary } from '@/lib/jobs/api';
import { addHistory, markInterrupted } from '@/lib/jobs/journal';
import { readyCondition } from '@/lib/schemas/control-plane';
import {
  askedAt,
  formatOf,
  isComplete,
  isRestore,
  isSnapshot,
  phaseOf,
  type ContentsJournal,
  type RestoreJournal,
} from '@/lib/snapshots/journal';
import { ifCancelled, stateLeftBy } from '@/lib/snapshots/stopping';
import type { Actor } from '../cluster/actor';
import { notStoppedYet, STOPS_WITHIN_MS, type JobLock } from '../cluster/jobs/lock';
import { pathLock, type JobQueue, type JobSupervisor, type PathJob } from '../cluster/jobs/supervisor';
import { saveJournal } from '../cluster/jobs/job';
import { Manager } from '../cluster/manager';
import { untilCached } from '../cluster/seen';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { sleep } from '../process/timing';
import { type ContentsServices, jobTypeOf, targetOfJob } from './job';
import { guardLiveData } from './recovering';
import { RestoreJob, tidyRestore } from './restore-job';
import { SnapshotJob, tidySnapshot } from './snapshot-job';
import { Snapshots } from './snapshots';

/** A job that kills its process must not go on killing each next leader. */
const MOST_RUNS = 3;
const RECHECK_MS = 250;
/** How long a clone's control plane may take to appear, and to become Ready. */
const CLONE_PATIENCE_MS = { appearing: 60_000, ready: 15 * 60_000 };

/** Has the leader run the snapshots and restores that are asked for, and those that an earlier leader left unfinished. */
export class SnapshotRunner implements JobQueue {
  /** The paths that may have an unfinished job. */
  private readonly paths = new Set<string>();
  /** The ids of the jobs that this replica is running or ending. */
  private readonly busy = new Set<string>();
  private readonly snapshots: Snapshots;

  constructor(
    private readonly manager: Manager,
    private readonly system: Actor,
    private readonly services: ContentsServices & { jobs: JobSupervisor },
  ) {
    this.snapshots = services.snapshots;
    this.services.jobs.addQueue(this);
    manager.lead((signal) => {
      const cancelled = new WorkQueue('ending a cancelled job', (path) => this.endCancelled(path), {
        signal,
        concurrency: 4,
      });
      observe(this.snapshots.records.cache, signal, ({ content: journal }) => {
        if (!journal || phaseOf(journal) !== 'Running') return;
        this.paths.add(journal.clusterPath);
        if (journal.cancelled) cancelled.add(journal.clusterPath);
        else services.jobs.wake();
      });
    });
  }

  waiting(): ReturnType<JobQueue['waiting']> {
    if (!this.snapshots.areCurrent) return [];
    return [...this.paths].flatMap((path) => {
      const next = this.unfinishedOn(path).at(-1);
      if (!next) this.paths.delete(path);
      return next && !next.cancelled && !this.awaitsTarget(next)
        ? { ...summaryOf(next), isScheduled: isSnapshot(next) && next.purpose === 'scheduled' }
        : [];
    });
  }

  async run({ id, clusterPath }: PathJob, lock: JobLock, term: AbortSignal): Promise<void> {
    const { manager, snapshots } = this;
    const cached = this.unfinishedOn(clusterPath).find((each) => each.id === id);
    await this.withJournal(cached, async (journal) => {
      if (journal.cancelled) return this.end(journal);
      const job = isSnapshot(journal)
        ? new SnapshotJob(manager, this.services, term, lock, journal)
        : new RestoreJob(manager, this.services, term, lock, journal as RestoreJournal);
      if (job instanceof RestoreJob) guardLiveData(job);
      addHistory(journal, this.system.identity, 'ran');
      if (journal.history.length <= MOST_RUNS + 1) await (await job.restart()).drive();
      else journal.error = `Planedeck was stopped ${MOST_RUNS} times while it ran this. Try again.`;
      if (lock.cancelled.aborted) journal.cancelled = true;
      if (!term.aborted) await this.end(journal);
    });
    const hasEnded = (): boolean => !this.unfinishedOn(clusterPath).some((each) => each.id === id);
    if (!term.aborted) await untilCached(snapshots.records.cache, hasEnded);
  }

  unfinished(): ContentsJournal[] {
    const journals = this.snapshots.records.readable().map(({ content }) => content);
    return journals.filter((each) => phaseOf(each) === 'Running');
  }

  /** Works on any replica. It resolves to the job once that has ended, which it may have done by itself. */
  async cancel<J extends ContentsJournal>(job: J, by: string): Promise<J> {
    for (const deadline = Date.now() + STOPS_WITHIN_MS; Date.now() < deadline; await sleep(RECHECK_MS)) {
      const journal = ((await this.snapshots.read(formatOf(job), job.id)) ?? job) as J;
      if (phaseOf(journal) !== 'Running') return journal;
      // The mark ends a job that is waiting. A running job writes over it, and hears through its lock instead.
      if (!journal.cancelled) await this.snapshots.change(journal, { cancelled: true });
      await this.services.jobs.cancel(pathLock(job.clusterPath).lock, job.id, by);
    }
    throw notStoppedYet();
  }

  /** The newest first. */
  private unfinishedOn(path: string): ContentsJournal[] {
    return this.snapshots.on(path).filter((each) => phaseOf(each) === 'Running');
  }

  /** Ending a job writes nothing inside its control plane, so it waits neither for a slot nor for the path. */
  private async endCancelled(path: string): Promise<number | void> {
    const cancelled = this.unfinishedOn(path).filter((each) => each.cancelled);
    for (const each of cancelled) await this.withJournal(each, (journal) => this.end({ ...journal, cancelled: true }));
    if (cancelled.length > 0) return RECHECK_MS;
  }

  /** Reads a job afresh, since the cache may be behind its end, and passes it to `work` if it is still unfinished. */
  private async withJournal(
    cached: ContentsJournal | undefined,
    work: (journal: ContentsJournal) => Promise<void>,
  ): Promise<void> {
    if (!cached || this.busy.has(cached.id)) return;
    this.busy.add(cached.id);
    try {
      const journal = await this.snapshots.read(formatOf(cached), cached.id);
      if (journal && phaseOf(journal) === 'Running') await work(journal);
    } finally {
      this.busy.delete(cached.id);
    }
  }

  private async end(journal: ContentsJournal): Promise<void> {
    const { manager, snapshots, system } = this;
    // The engine leaves a job that has stopped for someone to resume. Nobody would, so it ends here.
    if (phaseOf(journal) === 'Running') {
      await (isSnapshot(journal)
        ? tidySnapshot(snapshots, journal)
        : tidyRestore(manager, snapshots, journal as RestoreJournal));
      markInterrupted(journal);
      const error = `${journal.cancelled ? 'It was cancelled.' : journal.error} ${stateLeftBy(journal)}`;
      const result =
        journal.standing === 'after' ? { phase: 'Succeeded', error: undefined } : { phase: 'Failed', error };
      await saveJournal(manager.service, jobTypeOf(journal), Object.assign(journal, result));
    }
    const action = outcomeOf(journal);
    if (action) system.record({ namespace: journal.holder.namespace, controlPlane: journal.holder.name, action });
  }

  /** A clone takes no turn until its control plane can be entered. */
  private awaitsTarget(journal: ContentsJournal): boolean {
    if (journal.controlPlaneUid || journal.standing === 'after') return false;
    const target = targetOfJob(journal, this.manager.fleet);
    // The operator may need hours for a whole recovered fleet.
    if (target && isRestore(journal) && journal.recovery) return readyCondition(target)?.status !== 'True';
    const waited = Date.now() - Date.parse(askedAt(journal));
    return target
      ? readyCondition(target)?.status !== 'True' && waited < CLONE_PATIENCE_MS.ready
      : waited < CLONE_PATIENCE_MS.appearing;
  }
}

export function summaryOf(journal: ContentsJournal): JobSummary & { namespace: string; clusterPath: string } {
  const { id, clusterPath, holder, history, steps } = journal;
  return {
    id,
    kind: isRestore(journal) ? journal.kind : 'snapshot',
    state: steps.length > 0 && journal.phase === 'Running' ? 'Running' : 'Waiting',
    namespace: holder.namespace ?? '',
    controlPlane: holder.name,
    clusterPath,
    user: history[0]?.by,
    startedAt: askedAt(journal),
    ifCancelled: ifCancelled(journal),
  };
}

/** For the Activity, which viewers read too, so it names no object. A snapshot that went well is no news, and whoever cancels a job records that. */
function outcomeOf(journal: ContentsJournal): string | undefined {
  if (journal.cancelled && journal.phase !== 'Succeeded') return undefined;
  const how = journal.phase !== 'Succeeded' ? 'failed' : isComplete(journal) ? 'is complete' : 'is partial';
  if (!isRestore(journal)) return isComplete(journal) ? undefined : `reports that the snapshot ${journal.id} ${how}`;
  if (journal.planChanged)
    return `refused the restore from the snapshot ${journal.snapshot}, since it would have done more than its plan showed`;
  return journal.kind === 'preview'
    ? undefined
    : `reports that the ${journal.kind} from the snapshot ${journal.snapshot} ${how}`;
}
