import { holderKey } from '@/lib/claims/claim';
import { isAppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { cloningOf } from '@/lib/schemas/lifetime';
import { formatOf, type ContentsJournal } from '@/lib/snapshots/journal';
import type { StoredRecord } from '@/lib/state';
import { Job, type JobType } from '../cluster/jobs/job';
import { JobLock } from '../cluster/jobs/lock';
import { notYet } from '../cluster/jobs/retry';
import { pathLock } from '../cluster/jobs/supervisor';
import { Manager } from '../cluster/manager';
import { type EntryServices, checkedAccess } from '../shared-server/access';
import type { Visit } from '../shared-server/explorer';
import { fileKey } from './file';
import { Snapshots } from './snapshots';
import { snapshotFailure } from './storage/store';

const LONGEST_VISIT_MS = 60 * 60_000;

export type ContentsServices = EntryServices & { snapshots: Snapshots };

export function jobTypeOf<J extends ContentsJournal>(journal: J): JobType<J> {
  const format = formatOf(journal) as StoredRecord<J>;
  return { ...pathLock(journal.clusterPath), journal: format, refused: 'SnapshotFailed', finished: 'Succeeded' };
}

/** A failure to erase must not hide the failure that led here. */
export async function discardFile(snapshots: Snapshots, journal: ContentsJournal, id: string): Promise<void> {
  if (snapshots.isOn) await (await snapshots.archive()).remove(fileKey({ ...journal, id })).catch(() => undefined);
}

/** The very control plane that a job was asked for. One that has been moved is another tenant's, and does not count. */
export function targetOfJob(
  { id, holder, clusterPath, controlPlaneUid }: ContentsJournal,
  fleet: Fleet,
): ControlPlane | undefined {
  const found = fleet.controlPlanes.get(holder);
  if (!found || found.metadata.deletionTimestamp || pathOf(found) !== clusterPath) return undefined;
  const isOurs = controlPlaneUid ? found.metadata.uid === controlPlaneUid : cloningOf(found) === id;
  return isOurs && holderKey(fleet.claims.holderFor(holder)) === holderKey(holder) ? found : undefined;
}

/** A job that works inside one control plane, as the leader. Whoever asked for it was reviewed then. */
export abstract class ContentsJob<J extends ContentsJournal> extends Job<J> {
  readonly snapshots: Snapshots;
  private isInside = false;

  constructor(
    readonly manager: Manager,
    private readonly services: ContentsServices,
    term: AbortSignal,
    lock: JobLock,
    journal: J,
  ) {
    super(jobTypeOf(journal), { client: manager.service, signal: term }, lock, journal);
    this.snapshots = services.snapshots;
  }

  protected totalOf(): number {
    return 0;
  }

  override async proceed(): Promise<void> {
    await super.proceed();
    if (this.isInside) this.target();
  }

  async visit(work: (inside: Visit) => Promise<void>, stop = this.signal): Promise<void> {
    this.isInside = true;
    try {
      const access = await checkedAccess(this.services, this.target());
      await access.explorer.visit(access, work, LONGEST_VISIT_MS, stop);
    } catch (error) {
      // A new control plane has no roles at first, and a rotation replaces the token.
      throw isAppError(error, 'Forbidden', 'KubeconfigUnavailable') ? notYet(error.message) : error;
    } finally {
      this.isInside = false;
    }
  }

  protected target(): ControlPlane {
    const target = targetOfJob(this.journal, this.manager.fleet);
    if (!target) throw snapshotFailure('The control plane is not there: it was deleted or moved meanwhile.');
    return target;
  }
}

/** A job as the code of its steps sees it. */
export type Running<J extends ContentsJournal = ContentsJournal> = Omit<ContentsJob<J>, 'procedure' | 'restart'>;
