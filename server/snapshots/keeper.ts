import { isHeldBy, readClaim } from '@/lib/claims/claim';
import { changedPaths } from '@/lib/claims/destroyed';
import { followRequirements, schedulesOf } from '@/lib/fleet/schedules';
import { isKeptByFreeze } from '@/lib/freeze/rules';
import { pathOf } from '@/lib/schemas/control-plane';
import { frozenPathOf } from '@/lib/schemas/freeze';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { holderOfPath, isDestroyed } from '@/lib/snapshots/destroyed';
import { erasureStep, isCoveredBy, type Erasure } from '@/lib/snapshots/erasure';
import { isSnapshot, phaseOf } from '@/lib/snapshots/journal';
import { outdatedJobs } from '@/lib/snapshots/retention';
import { Manager } from '../cluster/manager';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { Snapshots } from './snapshots';

const LOOK_EVERY_MS = 60_000;
const RECHECK_MS = 1_000;

/** Has the leader keep each snapshot with its owner, and remove what has had its time. */
export class SnapshotKeeper {
  constructor(
    private readonly manager: Manager,
    private readonly snapshots: Snapshots,
  ) {
    if (!snapshots.isOn) return;
    const { fleet } = manager;
    manager.lead((signal) => {
      const queue = new WorkQueue('keeping snapshots', (path) => this.reconcile(path), { signal, concurrency: 4 });
      const follow = (path: string): unknown =>
        snapshots.on(path).length + snapshots.erasuresOn(path).length > 0 && queue.add(path);
      observe(snapshots.records.cache, signal, ({ content }) => content && queue.add(content.clusterPath));
      observe(snapshots.erasures.cache, signal, ({ content }) => content && queue.add(content.clusterPath));
      observe(fleet.controlPlanes, signal, (each) => follow(pathOf(each)));
      observe(fleet.freezeRecords, signal, (record) => follow(frozenPathOf(record)));
      followRequirements(fleet, (each) => follow(pathOf(each)), signal);
      fleet.claimRecords.subscribe((next) => next && follow(readClaim(next).path), signal);
      fleet.destroyedRecords.subscribe((next, previous) => changedPaths(next, previous).forEach(follow), signal);
    });
  }

  private async reconcile(path: string): Promise<number | void> {
    const { snapshots } = this;
    const { fleet, migrations } = this.manager;
    if (!snapshots.areCurrent || migrations.isFreezing) return RECHECK_MS;
    for (const erasure of snapshots.erasuresOn(path)) await this.carryOutErasure(erasure);
    // What follows must judge the records as they are after any change to them.
    if (await this.updateRecords(path)) return RECHECK_MS;

    const journals = snapshots.on(path);
    const controlPlane = holderOfPath(path, fleet);
    const schedules = controlPlane && schedulesOf(controlPlane, fleet);
    for (const each of outdatedJobs(journals, { isDestroyed: isDestroyed(path, fleet), schedules, now: Date.now() }))
      if (!snapshots.isInUse(each.id) && !isKeptByFreeze(each, fleet.freezeAt(path))) await snapshots.remove(each);
    if (journals.length + snapshots.erasuresOn(path).length > 0) return LOOK_EVERY_MS;
  }

  /** Notes in each snapshot whose it is, and since when its control plane is destroyed. Resolves to whether any changed. */
  private async updateRecords(path: string): Promise<boolean> {
    const { snapshots } = this;
    const { fleet } = this.manager;
    const claim = fleet.claims.of(path);
    // An admin can reattach a path whose Destroy Planedeck did not see, and its snapshots then stay for good again.
    const destroyedAt = isDestroyed(path, fleet) ? new Date().toISOString() : undefined;
    let hasChanged = false;
    for (const each of snapshots.on(path).filter(isSnapshot)) {
      const changes = {
        ...(claim?.holder && !isHeldBy(claim, each.holder) && { holder: claim.holder }),
        ...(Boolean(destroyedAt) !== Boolean(each.destroyedAt) && { destroyedAt }),
      };
      if (phaseOf(each) === 'Running' || Object.keys(changes).length === 0) continue;
      await snapshots.change(each, changes);
      hasChanged = true;
    }
    return hasChanged;
  }

  /** It reads from the API server, since the cache may still hold an erasure that was withdrawn before the delete. */
  private async carryOutErasure({ controlPlane }: Erasure): Promise<void> {
    const { snapshots } = this;
    // In this order: an erasure that is still there after the control plane has gone was there at the delete.
    const found = await this.manager.service.get(CONTROL_PLANES, controlPlane);
    const record = await snapshots.erasures.fetch(controlPlane.uid);
    const erasure = record?.content;
    if (!erasure) return;
    const step = erasureStep(erasure, found?.metadata, Date.now());
    if (step === 'wait') return;
    const covered =
      step === 'erase' ? snapshots.on(erasure.clusterPath).filter((each) => isCoveredBy(erasure, each)) : [];
    // A running job may yet leave a snapshot, and a clone may be reading one.
    const free = covered.filter((each) => phaseOf(each) !== 'Running' && !snapshots.isInUse(each.id));
    for (const each of free) await snapshots.remove(each);
    if (free.length === covered.length) await snapshots.erasures.remove(record);
  }
}
