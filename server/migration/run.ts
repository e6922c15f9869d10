import type { ActivityEvent } from '@/lib/activity/record';
import type { Fleet } from '@/lib/fleet/fleet';
import type { Backup } from '@/lib/migration/backup';
import { drift, edits } from '@/lib/migration/compare';
import { plannedTotal, type Journal, type StepName } from '@/lib/migration/journal';
import { idOf, turned, type TenantObject, type Transition } from '@/lib/migration/layout';
import type { Rehearsal } from '@/lib/migration/rehearsal';
import type { Naming } from '@/lib/names/api';
import type { Context } from '../cluster/cluster';
import { Job, type Driver, type StepList } from '../cluster/jobs/job';
import type { JobLock } from '../cluster/jobs/lock';
import { readOnlyRefusal } from '../kube/client';
import { changedMeanwhile } from './errors';
import { Freeze } from './freeze';
import { homesOf, isProbe, readTenantObjects, type Homes } from './reads';
import { MIGRATION } from './storage';

/** Whoever drives a migration. */
export interface Admin extends Driver<Journal> {
  username: string;
  naming: Partial<Naming>;
  /** The dashboard's cache, for as long as it is current and whole. */
  cached?(): Fleet | undefined;
  record(...events: ActivityEvent[]): void;
}

/** Every command on migrations is for platform admins, and acts with their own rights. */
export async function asAdmin({ cluster, actor }: Context, { writes = false } = {}): Promise<Admin> {
  const { fleet } = await cluster.openAsAdmin(actor, { now: true });
  if (writes && !actor.client.canWrite) throw readOnlyRefusal();
  const { client } = actor;
  const { username } = actor.identity;
  const cached = (): Fleet | undefined =>
    cluster.watches.isStale || cluster.watches.limitations().length > 0 ? undefined : fleet;
  return { client, username, naming: fleet.naming, cached, signal: cluster.signal, record: actor.record.bind(actor) };
}

/** How one kind of migration is carried out. */
export interface Procedure extends StepList<Run, StepName> {
  /** Of all live objects, those that are the run's business. */
  concerned(live: TenantObject[], transition: Transition): TenantObject[];
  /** While the run is under way the deletion policy is its own, so a difference there is nobody's edit. */
  pinsPolicy: boolean;
}

/** One process's turn at a migration: what every step works with. */
export class Run extends Job<Journal> {
  readonly freeze: Freeze;
  /** What was checked before the freeze. It is not stored, so a resume checks everything again. */
  rehearsal?: Rehearsal & { secretBytes: number };

  constructor(
    readonly procedure: Procedure,
    readonly admin: Admin,
    lock: JobLock,
    journal: Journal,
    public backup?: Backup,
  ) {
    super(MIGRATION, admin, lock, journal);
    this.freeze = new Freeze(admin.client, admin.username);
  }

  /** The backup, turned the way that this run is going. */
  get transition(): Backup {
    if (!this.backup) throw new Error('A step that changes objects came before the backup.');
    return this.journal.direction === 'forward' ? this.backup : turned(this.backup);
  }

  get homes(): Homes {
    return homesOf(this.transition);
  }

  async readConcerned(): Promise<TenantObject[]> {
    const live = (await readTenantObjects(this.client, this.homes)).filter((object) => !isProbe(object));
    return this.procedure.concerned(live, this.transition);
  }

  /** Refuses to go on over anything that the backup does not hold, since it would be lost. */
  requireNoDrift(live: TenantObject[]): void {
    const { standing, restored, direction } = this.journal;
    const settled = standing === 'after' && direction === 'back';
    // A rollback of a finished migration starts from `from`, so that is the side which has to be whole.
    const changes = drift(live, settled ? turned(this.transition) : this.transition, {
      complete: settled && !restored,
      pinned: this.procedure.pinsPolicy && !settled,
    });
    if (changes.length > 0) throw changedMeanwhile(changes);
  }

  /** The same for one object. */
  requireUnedited(saved: TenantObject, live: TenantObject): void {
    const changed = edits(saved, live, this.procedure.pinsPolicy);
    if (changed.length > 0) throw changedMeanwhile([`${idOf(live)} was changed (${changed.join(', ')})`]);
  }

  protected totalOf(step: StepName): number {
    return this.backup ? plannedTotal(step, this.transition) : 0;
  }
}
