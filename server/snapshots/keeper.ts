import { isHeldBy, readClaim } from '@/lib/claims/claim';
import { changedPaths } from '@/lib/claims/destroyed';
import { rowOf } from '@/lib/fleet/row';
import { pathOf } from '@/lib/schemas/control-plane';
import { scheduleOf } from '@/lib/schemas/lifetime';
import { isSnapshot, newJournal, phaseOf, type SnapshotJournal } from '@/lib/snapshots/journal';
import { nextSnapshotAt, outdatedJobs, outlivesDestroy } from '@/lib/snapshots/retention';
import { systemContext } from '../cluster/actor';
import { Manager } from '../cluster/manager';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { Snapshots } from './snapshots';

const LOOK_EVERY_MS = 60_000;
const RECHECK_MS = 1_000;

/** Has the leader ask for scheduled snapshots, keep each snapshot with its owner, and remove what has had its time. */
export class SnapshotKeeper {
  private readonly snapshots: Snapshots;
  private readonly username: string;

  constructor(private readonly manager: Manager) {
    const snapshots = (this.snapshots = manager.use(Snapshots));
    this.username = systemContext(manager, 'snapshots').actor.identity.username;
    if (!snapshots.isOn) return;
    const { fleet } = manager;
    manager.lead((signal) => {
      const queue = new WorkQueue('keeping snapshots', (path) => this.reconcile(path), { signal, concurrency: 4 });
      const follow = (path: string): unknown => snapshots.on(path).length > 0 && queue.add(path);
      observe(snapshots.records, signal, ({ journal }) => journal && queue.add(journal.clusterPath));
      observe(fleet.controlPlanes, signal, (each) => scheduleOf(each) && queue.add(pathOf(each)));
      fleet.claimRecords.subscribe((next) => next && follow(readClaim(next).path), signal);
      fleet.destroyedRecords.subscribe((next, previous) => changedPaths(next, previous).forEach(follow), signal);
    });
  }

  private async reconcile(path: string): Promise<number | void> {
    const { snapshots } = this;
    const { fleet, migrations } = this.manager;
    if (!snapshots.areCurrent || migrations.isFreezing) return RECHECK_MS;
    const claim = fleet.claims.of(path);
    const journals = snapshots.on(path);
    const controlPlane = fleet
      .usersOfPath(path)
      .find(({ metadata }) => isHeldBy(claim, fleet.claims.holderFor(metadata)));
    const schedule = (controlPlane && scheduleOf(controlPlane)) ?? undefined;

    for (const each of journals.filter(isSnapshot).filter((snapshot) => phaseOf(snapshot) !== 'Running')) {
      if (claim?.holder && !isHeldBy(claim, each.holder)) await snapshots.change(each, { holder: claim.holder });
      if (claim?.destroyed && outlivesDestroy(each) && !each.destroyedAt)
        await snapshots.change(each, { destroyedAt: new Date().toISOString() });
    }
    const dueAt =
      controlPlane && schedule && rowOf(controlPlane, fleet).ready ? nextSnapshotAt(journals, schedule) : Infinity;
    if (claim?.holder && dueAt <= Date.now()) {
      const place = { clusterPath: path, holder: claim.holder, controlPlaneUid: controlPlane?.metadata.uid };
      const journal: SnapshotJournal = { ...newJournal(place, this.username), purpose: 'scheduled' };
      await snapshots.ask(journal);
    }
    for (const each of outdatedJobs(journals, {
      isDestroyed: claim?.destroyed === true,
      keep: schedule?.keep,
      now: Date.now(),
    }))
      if (!snapshots.isInUse(each.id)) await snapshots.remove(each);
    if (journals.length > 0 || schedule) return Math.max(RECHECK_MS, Math.min(LOOK_EVERY_MS, dueAt - Date.now()));
  }
}
