import { randomBytes } from 'node:crypto';
import { identityToRecipient } from 'age-encryption';
import type { Holder } from '@/lib/claims/claim';
import { AppError, isAppError } from '@/lib/errors';
import { adoptedRecord, placementOf, type Placement } from '@/lib/snapshots/adoption';
import { newJournal, SNAPSHOT_FORMAT, type SnapshotJournal } from '@/lib/snapshots/journal';
import { copyKey, descriptionKey, descriptionSchema, type StoredSnapshot } from '@/lib/snapshots/stored';
import { uploadObstacle, UPLOADS } from '@/lib/snapshots/uploads';
import { ClaimRecords } from '../claims/records';
import { SYSTEM } from '../cluster/actor';
import type { Manager } from '../cluster/manager';
import { cannotCheck } from '../cluster/watches';
import { isOutage } from '../kube/errors';
import { KeyedLimit } from '../process/keyed-limit';
import { fileKey } from './file';
import type { Snapshots } from './snapshots';
import { copyFile } from './storage/copy';
import { OF_ANOTHER_KEY } from './storage/documents';
import { snapshotFailure } from './storage/store';
import { decryptUnproven } from './storage/unproven';
import { StoredFiles, type StoreContents } from './stored-files';
import { cleanedLines } from './untrusted';

export type { StoredSnapshot };

/** Finds the snapshots that are in the store and have no record here, and makes one a tenant's. It is for platform admins. */
export class StoredSnapshots {
  private readonly claims: ClaimRecords;
  /** One listing at a time, so that the second finds the first's readings, and one adoption of each id. */
  private readonly turns = new KeyedLimit(1);
  private files?: StoredFiles;

  constructor(
    private readonly manager: Manager,
    private readonly snapshots: Snapshots,
  ) {
    this.claims = new ClaimRecords(manager.service);
  }

  /** The newest first. */
  async list(): Promise<StoredSnapshot[]> {
    return (await this.contents()).snapshots;
  }

  contents(): Promise<StoreContents> {
    const { snapshots } = this;
    return this.turns.run('', async () => {
      this.files ??= new StoredFiles(await snapshots.store());
      if (!snapshots.records.isCurrent) throw cannotCheck();
      return this.files.find(await snapshots.key.existing(), (id) => snapshots.records.cached(id) !== undefined);
    });
  }

  async placementOf(stored: StoredSnapshot, holder: Holder): Promise<Placement> {
    return placementOf(stored, holder, await this.claims.claimOn(stored.clusterPath));
  }

  /** The record that an earlier adoption into this namespace has left. */
  async adopted(id: string, { namespaceUid }: Pick<Holder, 'namespaceUid'>): Promise<SnapshotJournal | undefined> {
    const existing = await this.snapshots.read(SNAPSHOT_FORMAT, id);
    if (!existing || existing.holder.namespaceUid === namespaceUid) return existing;
    throw new AppError(
      'Conflict',
      `The snapshot ${id} already belongs to ${existing.holder.namespace}. To give its contents to another tenant, clone it there.`,
    );
  }

  requireRoom({ bytes }: Pick<StoredSnapshot, 'bytes'>, { among, holder }: Placement): void {
    const { snapshots } = this;
    if (among === 'uploads' && uploadObstacle(snapshots.uploadsIn(holder.namespaceUid), Date.now()) === 'full')
      throw new AppError(
        'Conflict',
        `It would join the uploads of ${holder.namespace}, which can have ${UPLOADS.count}. Delete one of those first.`,
      );
    if (bytes > snapshots.roomLeft(holder))
      throw new AppError(
        'Conflict',
        `The snapshots of ${holder.namespace} have no room left for this one. Delete some, or raise its organisation's limit.`,
      );
  }

  /**
   * Copies the file and records it, under the same id. It can be repeated. The snapshot keeps its cluster path only if
   * `holder` already has the claim on that. With `by`, it counts as taken by hand, so no schedule's retention removes it.
   */
  adopt(stored: StoredSnapshot, holder: Holder, by?: string, planned?: Placement): Promise<SnapshotJournal> {
    const { snapshots } = this;
    return this.turns.run(stored.id, async () => {
      const existing = await this.adopted(stored.id, holder);
      if (existing) return existing;
      await snapshots.requireKey();
      const placement = planned ?? (await this.placementOf(stored, holder));
      this.requireRoom(stored, placement);
      const copy = await (stored.isProven ? this.copyProven(stored, placement) : this.copyUnproven(stored, placement));
      const journal = adoptedRecord(copy, placement, by ?? (placement.among === 'uploads' ? SYSTEM : undefined));
      try {
        // The claim may have changed hands during the copy, and the snapshot would go with it.
        if ((await this.placementOf(stored, holder)).clusterPath !== placement.clusterPath)
          throw new AppError('Conflict', `The cluster path of ${stored.id} has just changed hands. Try again.`);
        await snapshots.add(journal);
        return journal;
      } catch (error) {
        // Without a clear refusal the record may exist after all.
        if (isOutage(error)) throw error;
        const winner = await snapshots.read(SNAPSHOT_FORMAT, stored.id);
        const isNeeded = [stored.key, winner && fileKey(winner)].includes(fileKey(journal));
        if (!isNeeded) await (await snapshots.store()).remove(fileKey(journal));
        return (await this.adopted(stored.id, holder)) ?? Promise.reject(error);
      }
    });
  }

  /** Two replicas would write different bytes, so each copy has a key of its own. */
  private async copyUnproven(stored: StoredSnapshot, placement: Placement): Promise<SnapshotJournal> {
    const { snapshots } = this;
    const { id } = stored;
    const storedAs = copyKey({ ...placement, id }, randomBytes(6).toString('hex'));
    const ended = { phase: 'Succeeded', standing: 'after', finishedAt: new Date().toISOString() } as const;
    const journal: SnapshotJournal = { ...newJournal(placement, SYSTEM), ...ended, id, purpose: 'uploaded', storedAs };
    const plain = decryptUnproven(await snapshots.store(), stored.key, await snapshots.key.existing());
    journal.file = await (
      await snapshots.archive()
    )
      .write(storedAs, cleanedLines(plain, journal), (bytes) => this.requireRoom({ bytes }, placement))
      .catch((error: unknown) => {
        if (!isAppError(error, 'Invalid', 'TooLarge')) throw error;
        const wayOn = 'open the file with "age --decrypt", and upload it';
        throw snapshotFailure(`${stored.key} cannot be adopted. ${error.message} To correct it, ${wayOn}.`);
      });
    return journal;
  }

  private async copyProven(stored: StoredSnapshot, { clusterPath }: Placement): Promise<SnapshotJournal> {
    const { snapshots } = this;
    const description = await (
      await snapshots.documents()
    ).read(descriptionKey(stored.installation ?? '', stored.clusterPath));
    const journal = descriptionSchema.safeParse(description).data?.snapshots[stored.key];
    if (!journal?.file) throw new AppError('NotFound', `The store no longer describes the snapshot ${stored.id}.`);
    const recipients = await Promise.all((await snapshots.key.existing()).map(identityToRecipient));
    if (!recipients.includes(journal.file.recipient))
      throw snapshotFailure(`The snapshot ${stored.id} ${OF_ANOTHER_KEY}`);
    const installation = await snapshots.installation();
    // Only its record was lost. A copy would leave the file behind when the snapshot is erased.
    if (stored.installation === installation && clusterPath === stored.clusterPath) return journal;
    const storedAs = copyKey({ id: stored.id, clusterPath }, installation);
    await copyFile(await snapshots.store(), stored.key, storedAs, journal.file.sha256);
    return { ...journal, storedAs };
  }
}
