import { randomBytes } from 'node:crypto';
import type { BulkAction, Outcome, StoredRow } from '@/lib/bulk/api';
import { extensionFor, idleReason } from '@/lib/bulk/effect';
import { BULK_FORMAT, type BulkJournal } from '@/lib/bulk/journal';
import { digest } from '@/lib/digest';
import { AppError, isAppError } from '@/lib/errors';
import { addHistory, journalName } from '@/lib/jobs/journal';
import { compareText, type KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, LEASES } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { recordMeta, recordsOf } from '@/lib/state';
import type { Context } from '../../cluster/cluster';
import { readControlPlane } from '../../cluster/find';
import {
  currentJournal,
  Job,
  launch,
  saveJournal,
  type Driver,
  type JobType,
  type StepList,
} from '../../cluster/jobs/job';
import { JobLock } from '../../cluster/jobs/lock';
import type { JobSupervisor } from '../../cluster/jobs/supervisor';
import type { Manager } from '../../cluster/manager';
import { Records } from '../../cluster/records';
import { deleteControlPlane } from '../../control-planes/delete';
import { editControlPlane, protectControlPlane, unprotectControlPlane } from '../../control-planes/edit';
import { toAppError } from '../../kube/app-error';
import { isKubeError, isOutage } from '../../kube/errors';

const KEPT_FOR_EACH_USER = 5;
const KEPT_MS = 7 * 86_400_000;

/** A job's id starts with this, so that nobody else's can be read or resumed. */
const prefixOf = (user: string): string => `${digest(user).slice(0, 20)}-`;

/** Each user runs one at a time. */
const typeFor = (user: string): JobType<BulkJournal> => ({
  journal: BULK_FORMAT,
  lock: recordMeta(LOCK_FORMAT, `${LOCK_FORMAT.record}-${prefixOf(user).slice(0, -1)}`),
  busy: 'Conflict',
  refused: 'Conflict',
  finished: 'Finished',
});
const LOCK_FORMAT = { record: 'bulk-lock', version: '1' };

/** Jobs that change many control planes. They act with the user's own credentials, so only that user can resume one. */
export class BulkChanges {
  private readonly journals: Records<BulkJournal>;
  /** Only their metadata. To list them, the API server would have to pass over every claim. */
  private readonly known = new Store<KubeObject>();
  private readonly watch;

  constructor(
    private readonly manager: Manager,
    private readonly jobs: JobSupervisor,
  ) {
    this.journals = new Records(manager.service, BULK_FORMAT, this.known);
    this.watch = manager.watches.add(CONFIG_MAPS, this.known, {
      feature: 'Listing bulk changes quickly',
      ...recordsOf(BULK_FORMAT),
      keep: ({ metadata }) => ({ metadata: { ...metadata, managedFields: undefined } }),
    });
    manager.sweep(() => this.sweep());
  }

  start(context: Context, action: BulkAction, rows: StoredRow[]): Promise<BulkJournal> {
    const { username } = context.actor.identity;
    const id = prefixOf(username) + Date.now().toString(36) + randomBytes(3).toString('hex');
    return this.drive(context, id, 'started', async () => {
      const journal: BulkJournal = {
        id,
        phase: 'Running',
        direction: 'forward',
        standing: 'before',
        steps: [],
        history: [{ at: new Date().toISOString(), by: username, action: 'asked' }],
        notes: [],
        action,
        rows,
      };
      for (const older of (await this.idsOf(username)).slice(KEPT_FOR_EACH_USER - 1)) await this.journals.remove(older);
      await this.journals.create(id, journal);
      return journal;
    });
  }

  resume(context: Context, id: string): Promise<BulkJournal> {
    return this.drive(context, id, 'resumed', () => this.loadUnfinished(context.actor.identity.username, id));
  }

  async abandon(user: { username: string }, id: string): Promise<BulkJournal> {
    const { service } = this.manager;
    const type = typeFor(user.username);
    // Before the lock, so that asking for another's job stores nothing.
    await this.loadUnfinished(user.username, id);
    await this.jobs.cancel(type.lock, id, user.username);
    return (await JobLock.take(service, type)).during(async () => {
      const journal = await this.loadUnfinished(user.username, id);
      const reason =
        'The job was abandoned. If it stopped while it was changing this one, that change may have been made.';
      for (const row of journal.rows)
        if (row.outcome === 'pending') Object.assign(row, { outcome: 'unchanged', reason });
      addHistory(journal, user, 'abandoned');
      await saveJournal(service, type, Object.assign(journal, { phase: 'Finished', error: undefined }));
      return journal;
    });
  }

  async read(user: string, id: string): Promise<BulkJournal> {
    return (await currentJournal(this.manager.service, typeFor(user), () => this.load(user, id))).journal;
  }

  /** The latest first. One that has been removed since it was listed is left out. */
  async latest(user: string, limit?: number): Promise<BulkJournal[]> {
    const reads = (await this.idsOf(user)).slice(0, limit).map((id) =>
      this.read(user, id).catch((error: unknown) => {
        if (!isAppError(error, 'NotFound')) throw error;
      }),
    );
    return (await Promise.all(reads)).filter((journal) => journal !== undefined);
  }

  private async idsOf(user: string): Promise<string[]> {
    const start = journalName(BULK_FORMAT, '');
    const prefix = prefixOf(user);
    return (await this.records())
      .map(({ metadata }) => metadata.name.slice(start.length))
      .filter((id) => id.startsWith(prefix))
      .sort((a, b) => compareText(b, a));
  }

  private async drive(
    { cluster, actor }: Context,
    id: string,
    action: string,
    journalOf: () => Promise<BulkJournal>,
  ): Promise<BulkJournal> {
    const { service: client, signal } = this.manager;
    const type = typeFor(actor.identity.username);
    const { journal } = await launch(
      client,
      type,
      async (lock) => {
        const job = new BulkJob({ cluster, actor }, type, { client, signal }, lock, await journalOf());
        addHistory(job.journal, actor.identity, action);
        return job.restart();
      },
      { id, kind: 'bulk change', startedAt: new Date().toISOString() },
    );
    return journal;
  }

  private async load(user: string, id: string): Promise<BulkJournal> {
    const journal = id.startsWith(prefixOf(user)) && (await this.journals.read(id));
    if (journal) return journal;
    throw new AppError('NotFound', `You have no job ${id}. Your latest ${KEPT_FOR_EACH_USER} are kept for a week.`);
  }

  private async loadUnfinished(user: string, id: string): Promise<BulkJournal> {
    const journal = await this.load(user, id);
    if (journal.phase === 'Finished') throw new AppError('Conflict', 'This job has finished.');
    return journal;
  }

  private async records(): Promise<KubeObject[]> {
    if (this.watch.isCurrent) return [...this.known.values()];
    return (await this.manager.service.list(CONFIG_MAPS, { ...recordsOf(BULK_FORMAT), metadataOnly: true })).items;
  }

  private async sweep(): Promise<void> {
    const { service } = this.manager;
    const isOld = (time: string | undefined): boolean => Date.now() - Date.parse(time ?? '') > KEPT_MS;
    for (const { metadata } of await this.records())
      if (isOld(metadata.creationTimestamp)) await service.delete(CONFIG_MAPS, metadata);
    for (const { metadata, spec } of (await service.list(LEASES, recordsOf(LOCK_FORMAT))).items)
      if (isOld(spec?.renewTime ?? metadata.creationTimestamp)) await service.delete(LEASES, metadata);
  }
}

/** So that the reasons of a whole job fit in its record. */
const MAX_REASON = 400;

/** Runs one command for each row, as the user who asked. The journal is written with the service identity. */
class BulkJob extends Job<BulkJournal> {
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
    const reason = idleReason(action, current, opened.fleet, Date.now());
    if (reason) return { outcome: 'unchanged', reason };

    const jobs = opened.services.jobs;
    const place = { namespace, clusterPath: pathOf(current) };
    // A label, an expiry, a schedule or a protection disturbs no job but a move, so only a deletion takes the path's lock.
    jobs.requireUnmoved(place);
    if (action.type === 'label') await editControlPlane(context, ref, { labels: action.labels }, { confirm });
    else if (action.type === 'extend')
      await editControlPlane(context, ref, extensionFor(current, opened.fleet, action.expiresIn), { confirm });
    else if (action.type === 'schedule')
      await editControlPlane(context, ref, { snapshotSchedule: action.snapshotSchedule }, { confirm });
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
