import type { ActivityEvent } from '@/lib/activity/record';
import type { Backup } from '@/lib/migration/backup';
import type { Journal } from '@/lib/migration/journal';
import { turned, type TenantObject, type Transition } from '@/lib/migration/layout';
import { plannedTotal, type StepName } from '@/lib/migration/steps';
import type { Naming } from '@/lib/names/api';
import { Job, type Driver, type StepList } from '../cluster/jobs/job';
import type { JobLock } from '../cluster/jobs/lock';
import { Freeze } from './freeze';
import { MIGRATION } from './journals';

/** Whoever drives a migration. */
export interface Admin extends Driver<Journal> {
  username: string;
  naming: Partial<Naming>;
  record(...events: ActivityEvent[]): void;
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

  protected totalOf(step: StepName): number {
    return this.backup ? plannedTotal(step, this.transition) : 0;
  }
}
