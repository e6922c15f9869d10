import { identityToRecipient } from 'age-encryption';
import type { Holder } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { askedAt, SNAPSHOT_FORMAT, type SnapshotJournal } from '@/lib/snapshots/journal';
import {
  copyKey,
  descriptionKey,
  descriptionSchema,
  placementOf,
  type Placement,
  type StoredSnapshot,
} from '@/lib/snapshots/stored';
import { ClaimRecords } from '../claims/records';
import type { Manager } from '../cluster/manager';
import { untilCached } from '../cluster/seen';
import { cannotCheck } from '../cluster/watches';
import { isKubeError } from '../kube/errors';
import { KeyedLimit } from '../process/keyed-limit';
import { fileKey } from './file';
import type { Snapshots } from './snapshots';
import { copyFile } from './storage/copy';
import { OF_ANOTHER_KEY } from './storage/documents';
import { snapshotFailure } from './storage/store';
import { StoredFiles, type StoreContents } from './stored-files';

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

  /**
   * Copies the file and records it, under the same id. It can be repeated. The snapshot keeps its cluster path only if
   * `holder` already has the claim on that. With `by`, it counts as taken by that person, so no retention removes it.
   */
  adopt(stored: StoredSnapshot, holder: Holder, by?: string): Promise<SnapshotJournal> {
    const { snapshots } = this;
    return this.turns.run(stored.id, async () => {
      const existing = await this.adopted(stored.id, holder);
      if (existing) return existing;
      await snapshots.requireKey();
      const { clusterPath, isClosed, withoutCredentials } = await this.placementOf(stored, holder);
      if (isClosed) await this.close(clusterPath);
      const copy = await this.copyProven(stored, clusterPath);
      const journal: SnapshotJournal = {
        ...copy,
        ...(by && { purpose: 'manual', history: [{ at: askedAt(copy), by, action: 'adopted' }] }),
        ...(withoutCredentials && { withoutCredentials }),
        clusterPath,
        holder,
        controlPlaneUid: undefined,
        destroyedAt: isClosed ? new Date().toISOString() : undefined,
      };
      try {
        await snapshots.add(journal);
        return journal;
      } catch (error) {
        if (!isKubeError(error, 409)) throw error;
        // Another replica has adopted it meanwhile.
        const winner = await snapshots.read(SNAPSHOT_FORMAT, stored.id);
        if (winner && ![fileKey(winner), stored.key].includes(fileKey(journal)))
          await (await snapshots.store()).remove(fileKey(journal));
        return (await this.adopted(stored.id, holder)) ?? Promise.reject(error);
      }
    });
  }

  /** Makes sure that no control plane ever gets the path, and the snapshots on it with that. */
  private async close(path: string): Promise<void> {
    const { fleet } = this.manager;
    const claim = await this.claims.claimOn(path);
    if (claim && !claim.destroyed && !fleet.claims.of(path)?.destroyed)
      throw new AppError(
        'Conflict',
        `A control plane has the cluster path "${path}". Adopt the snapshot into another tenant.`,
      );
    await this.claims.recordDestroyed(path);
    await untilCached(fleet.destroyedRecords, () => fleet.claims.of(path)?.destroyed === true);
  }

  private async copyProven(stored: StoredSnapshot, clusterPath: string): Promise<SnapshotJournal> {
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
