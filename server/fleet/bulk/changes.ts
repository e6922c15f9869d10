import { randomBytes } from 'node:crypto';
import type { BulkAction, StoredRow } from '@/lib/bulk/api';
import { BULK_FORMAT, type BulkJournal } from '@/lib/bulk/journal';
import { AppError } from '@/lib/errors';
import { addHistory, journalName } from '@/lib/jobs/journal';
import { compareText, type KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, LEASES } from '@/lib/kube/resources';
import { digest } from '@/lib/digest';
import { recordMeta, recordsOf } from '@/lib/state';
import type { Context } from '../../cluster/cluster';
import { launch } from '../../cluster/jobs/job';
import { JobLock } from '../../cluster/jobs/lock';
import type { JobSupervisor } from '../../cluster/jobs/supervisor';
import { currentJournal, saveJournal, type JobType } from '../../cluster/jobs/type';
import type { Manager } from '../../cluster/manager';
import { Records } from '../../cluster/records';
import { BulkJob } from './job';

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

  constructor(
    private readonly manager: Manager,
    private readonly jobs: JobSupervisor,
  ) {
    this.journals = new Records(manager.service, BULK_FORMAT);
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

  /** The latest first. */
  async idsOf(user: string): Promise<string[]> {
    const start = journalName(BULK_FORMAT, '');
    return (await this.records())
      .map(({ metadata }) => metadata.name.slice(start.length))
      .filter((id) => id.startsWith(prefixOf(user)))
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
