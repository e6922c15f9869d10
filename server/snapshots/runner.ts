import { addHistory, markInterrupted } from '@/lib/jobs/journal';
import { LEASES } from '@/lib/kube/resources';
import { readyCondition } from '@/lib/schemas/control-plane';
import {
  askedAt,
  isComplete,
  isRestore,
  isSnapshot,
  phaseOf,
  type ContentsJournal,
  type RestoreJournal,
} from '@/lib/snapshots/journal';
import type { Context } from '../cluster/cluster';
import { JobLock } from '../cluster/jobs/lock';
import { saveJournal } from '../cluster/jobs/type';
import { Manager } from '../cluster/manager';
import { untilCached } from '../cluster/seen';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { type ContentsServices, jobTypeOf, targetOfJob } from './job';
import { RestoreJob } from './restore-job';
import { SnapshotJob } from './snapshot-job';
import { Snapshots } from './snapshots';

const JOBS_AT_ONCE = { all: 4, organisation: 2 };
/** A job that kills its process must not go on killing each next leader. */
const MOST_RUNS = 3;
const RECHECK_MS = 250;
/** How long a clone's control plane may take to appear, and to become Ready. */
const CLONE_PATIENCE_MS = { appearing: 60_000, ready: 15 * 60_000 };

/** Has the leader run the snapshots and restores that are asked for, and those that an earlier leader left unfinished. */
export class SnapshotRunner {
  private readonly snapshots: Snapshots;

  constructor(
    private readonly manager: Manager,
    private readonly system: Context,
    private readonly services: ContentsServices,
  ) {
    const snapshots = (this.snapshots = services.snapshots);
    const groupOf = (path: string): string => {
      const { namespace = '' } = snapshots.on(path)[0]?.holder ?? {};
      return manager.fleet.ancestorsOf(namespace).at(-1) ?? namespace;
    };
    manager.lead((signal) => {
      const share = { groupOf, concurrency: JOBS_AT_ONCE.organisation };
      const queue = new WorkQueue('running a snapshot or a restore', (path) => this.runNext(path, signal), {
        signal,
        concurrency: JOBS_AT_ONCE.all,
        share,
      });
      observe(
        snapshots.records.cache,
        signal,
        ({ content: journal }) => journal && phaseOf(journal) === 'Running' && queue.add(journal.clusterPath),
      );
    });
  }

  private async runNext(path: string, term: AbortSignal): Promise<number | void> {
    const { manager, snapshots } = this;
    const next = snapshots.on(path).findLast((each) => phaseOf(each) === 'Running');
    if (!next) return;
    if (!snapshots.areCurrent || manager.migrations.isFreezing || this.awaitsTarget(next)) return RECHECK_MS;

    const type = jobTypeOf(next);
    const lock = await JobLock.take(manager.service, type);
    // The cache may be behind the last run's end.
    const journal = await snapshots.read(type.journal, next.id).catch(() => undefined);
    if (!journal || phaseOf(journal) !== 'Running') return lock.release().then(() => RECHECK_MS);
    await this.run(journal, lock, term);
    if (!term.aborted) await manager.service.delete(LEASES, type.lock);
    await untilCached(
      snapshots.records.cache,
      () => !snapshots.on(path).some((each) => each.id === next.id && phaseOf(each) === 'Running'),
    );
    return 0;
  }

  private async run(journal: ContentsJournal, lock: JobLock, term: AbortSignal): Promise<void> {
    const { manager, system } = this;
    const job = isSnapshot(journal)
      ? new SnapshotJob(manager, this.services, term, lock, journal)
      : new RestoreJob(manager, this.services, term, lock, journal as RestoreJournal);
    try {
      addHistory(journal, system.actor.identity, 'ran');
      if (journal.history.length <= MOST_RUNS + 1) await (await job.restart()).drive();
      else journal.error = `Planedeck was stopped ${MOST_RUNS} times while it ran this. Try again.`;
    } finally {
      await lock.release();
    }
    if (term.aborted) return;

    // The engine leaves a failed job for someone to resume. Nobody would, so it ends here.
    if (phaseOf(journal) === 'Running') {
      await job.tidy();
      markInterrupted(journal);
      const outcome =
        journal.standing === 'between'
          ? 'Part of it was restored, and another restore does the rest.'
          : 'Nothing was changed.';
      await saveJournal(
        manager.service,
        jobTypeOf(journal),
        Object.assign(journal, { phase: 'Failed', error: `${journal.error} ${outcome}` }),
      );
    }
    const action = outcomeOf(journal);
    if (action) system.actor.record({ namespace: journal.holder.namespace, controlPlane: journal.holder.name, action });
  }

  /** A clone takes no turn until its control plane can be entered. */
  private awaitsTarget(journal: ContentsJournal): boolean {
    if (journal.controlPlaneUid || journal.standing === 'after') return false;
    const target = targetOfJob(journal, this.manager.fleet);
    const waited = Date.now() - Date.parse(askedAt(journal));
    return target
      ? readyCondition(target)?.status !== 'True' && waited < CLONE_PATIENCE_MS.ready
      : waited < CLONE_PATIENCE_MS.appearing;
  }
}

/** For the Activity, which viewers read too, so it names no object. A snapshot that went well is no news. */
function outcomeOf(journal: ContentsJournal): string | undefined {
  const how = journal.phase !== 'Succeeded' ? 'failed' : isComplete(journal) ? 'is complete' : 'is partial';
  if (!isRestore(journal)) return isComplete(journal) ? undefined : `reports that the snapshot ${journal.id} ${how}`;
  if (journal.planChanged)
    return `refused the restore from the snapshot ${journal.snapshot}, since it would have done more than its plan showed`;
  return journal.kind === 'preview'
    ? undefined
    : `reports that the ${journal.kind} from the snapshot ${journal.snapshot} ${how}`;
}
