import type { Outcome, StoredRow } from '@/lib/bulk/api';
import { idleReason } from '@/lib/bulk/effect';
import type { BulkJournal } from '@/lib/bulk/journal';
import { isAppError } from '@/lib/errors';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context } from '../../cluster/cluster';
import { readControlPlane } from '../../cluster/find';
import { Job, type Driver, type StepList } from '../../cluster/jobs/job';
import type { JobLock } from '../../cluster/jobs/lock';
import type { JobType } from '../../cluster/jobs/type';
import { deleteControlPlane } from '../../control-planes/delete';
import { editControlPlane, protectControlPlane, unprotectControlPlane } from '../../control-planes/edit';
import { toAppError } from '../../kube/app-error';
import { isKubeError, isOutage } from '../../kube/errors';

/** So that the reasons of a whole job fit in its record. */
const MAX_REASON = 400;

/** Runs one command for each row, as the user who asked. The journal is written with the service identity. */
export class BulkJob extends Job<BulkJournal> {
  readonly procedure: StepList<this> = { steps: { change: () => this.changeAll() } };

  constructor(
    private readonly context: Context,
    ...job: [JobType<BulkJournal>, Driver<BulkJournal>, JobLock, BulkJournal]
  ) {
    super(...job);
  }

  protected totalOf(): number {
    return this.journal.rows.length;
  }

  private async changeAll(): Promise<void> {
    const { journal } = this;
    journal.standing = 'between';
    const pending = journal.rows.filter(({ outcome }) => outcome === 'pending');
    await this.each(pending, async (row) => Object.assign(row, await this.change(row).catch(refused)));
    await this.context.actor.recorded;
    journal.standing = 'after';
  }

  private async change(row: StoredRow): Promise<Outcome> {
    const { namespace, name, uid, deletionPolicy: policy, confirm } = row;
    const { context } = this;
    const { action } = this.journal;
    const ref = { namespace, name, expectedUid: uid };
    const opened = await context.cluster.open(
      context.actor,
      permission(action.type === 'delete' ? 'delete' : 'patch', CONTROL_PLANES, ref),
    );
    const current = await readControlPlane(opened, ref).catch((error: unknown) => {
      // An earlier run may have deleted it, and been stopped before it could say so.
      if (action.type !== 'delete' || !isAppError(error, 'NotFound')) throw error;
    });
    if (!current) return { outcome: 'unchanged', reason: 'It has gone already.' };
    const reason = idleReason(action, current, Date.now());
    if (reason) return { outcome: 'unchanged', reason };

    const jobs = opened.services.jobs;
    const place = { namespace, clusterPath: pathOf(current) };
    // A label, an expiry or a protection disturbs no job but a move, so only a deletion takes the path's lock.
    jobs.requireUnmoved(place);
    if (action.type === 'label') await editControlPlane(context, ref, { labels: action.labels }, { confirm });
    else if (action.type === 'extend')
      await editControlPlane(context, ref, { expiresIn: action.expiresIn }, { confirm });
    else if (action.type === 'delete')
      await jobs.onPath(
        { ...place, id: this.journal.id, kind: 'bulk change', startedAt: new Date().toISOString() },
        () => deleteControlPlane(context, { namespace, name }, { uid, policy, confirm }),
      );
    else await (action.type === 'protect' ? protectControlPlane : unprotectControlPlane)(context, ref, { confirm });
    return { outcome: 'done' };
  }
}

/** An outage, or a sign-in that has ended, says nothing of the row, and stops the job. */
function refused(error: unknown): Outcome {
  if (isOutage(error) || isKubeError(error, 401) || isAppError(error, 'Unavailable')) throw error;
  return { outcome: 'refused', reason: toAppError(error).message.slice(0, MAX_REASON) };
}
