import { claimRef, readClaim } from '@/lib/claims/claim';
import { rowOf } from '@/lib/fleet/row';
import { followRequirements, schedulesOf, sourcesToRemember } from '@/lib/fleet/schedules';
import { MOST_RUNNING } from '@/lib/jobs/slots';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { holderOfPath } from '@/lib/snapshots/destroyed';
import { phaseOf, type SnapshotJournal } from '@/lib/snapshots/journal';
import { dueSnapshot } from '@/lib/snapshots/required';
import { nextSnapshotAt, sourcesServedBy } from '@/lib/snapshots/retention';
import { ClaimRecords } from '../claims/records';
import { SYSTEM } from '../cluster/actor';
import type { JobSupervisor } from '../cluster/jobs/supervisor';
import type { Manager } from '../cluster/manager';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { childOf, sleep } from '../process/timing';
import type { Snapshots } from './snapshots';

const RECHECK_MS = 1_000;
/** While a move is under way, or the key has no copy. */
const HELD_UP_MS = 5_000;
const LOOK_EVERY_MS = 10 * 60_000;
/** After this long a snapshot gives its turn up and carries on, so that one which is stuck holds up no other. */
const LONGEST_TURN_MS = 10 * 60_000;
/** Half of what the leader runs at once, so that people's jobs always have room. */
const AT_ONCE = { all: MOST_RUNNING.all / 2, organisation: 2 };

/**
 * The leader's loop that asks for scheduled snapshots. Those that are due wait here for a turn, and not as stored jobs,
 * so a class of thousands has only a few under way, and the organisations take turns.
 */
export class SnapshotScheduler {
  private readonly paths: WorkQueue;
  private readonly turns: WorkQueue;

  constructor(
    private readonly manager: Manager,
    private readonly services: { snapshots: Snapshots; jobs: JobSupervisor },
    private readonly signal: AbortSignal,
  ) {
    const { fleet } = manager;
    const { snapshots } = services;
    const groupOf = (path: string): string =>
      snapshots.limits.organisationOf(fleet.claims.of(path)?.holder?.namespace ?? '');
    this.paths = new WorkQueue('scheduling snapshots', (path) => this.reconcile(path), { signal, concurrency: 4 });
    this.turns = new WorkQueue('asking for a scheduled snapshot', (path) => this.takeTurn(path), {
      signal,
      concurrency: AT_ONCE.all,
      share: { groupOf, concurrency: AT_ONCE.organisation },
    });

    const follow = (each: ControlPlane): void => {
      const path = pathOf(each);
      if (fleet.claims.of(path)?.scheduleSources || schedulesOf(each, fleet).length > 0) this.paths.add(path);
    };
    const followPath = (path: string | undefined): unknown => path && fleet.usersOfPath(path).forEach(follow);
    observe(fleet.controlPlanes, signal, follow);
    followRequirements(fleet, follow, signal);
    fleet.claimRecords.subscribe((next) => followPath(next && readClaim(next).path), signal);
    snapshots.records.cache.subscribe((next, previous) => followPath((next ?? previous)?.content?.clusterPath), signal);
    fleet.addonHolds.subscribe((next, previous) => {
      const released = !next && previous && fleet.controlPlanes.get(previous.metadata);
      if (released) follow(released);
    }, signal);
  }

  private async reconcile(path: string): Promise<number | void> {
    const { fleet, watches, migrations, service } = this.manager;
    const { snapshots } = this.services;
    if (!watches.guardsAreCurrent) return RECHECK_MS;
    if (migrations.isFreezing || this.isMoving(path)) return HELD_UP_MS;
    const controlPlane = holderOfPath(path, fleet);
    const record = fleet.claimRecords.get(claimRef(path));
    if (!controlPlane || !record) return;

    const sources = sourcesToRemember(controlPlane, fleet).join(' ');
    if (sources !== (record.data?.scheduleSources ?? ''))
      await new ClaimRecords(service, fleet.claimRecords).amend(record, { scheduleSources: sources || null });

    const schedules = schedulesOf(controlPlane, fleet);
    if (!snapshots.isOn || schedules.length === 0) return;
    if (!snapshots.areCurrent) return RECHECK_MS;
    const journals = snapshots.on(path);
    const wait = Math.min(...schedules.map((each) => nextSnapshotAt(journals, each))) - Date.now();
    if (wait <= 0) this.turns.add(path);
    return wait > 0 ? Math.min(wait, LOOK_EVERY_MS) : LOOK_EVERY_MS;
  }

  private async takeTurn(path: string): Promise<number | void> {
    const { fleet, migrations } = this.manager;
    const { snapshots } = this.services;
    if (!snapshots.areCurrent) return RECHECK_MS;
    if (fleet.snapshotStoreState() !== 'on' || migrations.isFreezing || this.isMoving(path)) return HELD_UP_MS;
    const controlPlane = holderOfPath(path, fleet);
    const holder = fleet.claims.of(path)?.holder;
    if (!controlPlane || !holder || !rowOf(controlPlane, fleet).ready) return;
    const journals = snapshots.on(path);
    // The end of that snapshot brings the path back here.
    if (journals.some((each) => sourcesServedBy(each).length > 0 && phaseOf(each) === 'Running')) return;

    const due = schedulesOf(controlPlane, fleet).filter((each) => nextSnapshotAt(journals, each) <= Date.now());
    const journal = dueSnapshot({ clusterPath: path, holder, controlPlaneUid: controlPlane.metadata.uid }, SYSTEM, due);
    if (!journal) return;
    await snapshots.ask(journal);
    await this.untilEnded(journal);
  }

  private async untilEnded({ id, clusterPath }: SnapshotJournal): Promise<void> {
    const { snapshots } = this.services;
    const turn = childOf(this.signal);
    const check = (): unknown =>
      snapshots.on(clusterPath).some((each) => each.id === id && phaseOf(each) === 'Running') || turn.abort();
    snapshots.records.cache.subscribe(check, turn.signal);
    check();
    await sleep(LONGEST_TURN_MS, turn.signal);
    turn.abort();
  }

  private isMoving(clusterPath: string): boolean {
    const namespace = this.manager.fleet.claims.of(clusterPath)?.holder?.namespace;
    return this.services.jobs.isMoving({ clusterPath, namespace });
  }
}
