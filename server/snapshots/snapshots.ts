import { isHeldBy, type Holder } from '@/lib/claims/claim';
import { digest } from '@/lib/digest';
import { AppError } from '@/lib/errors';
import { UPDATE_ROLES } from '@/lib/install/roles';
import { compareText } from '@/lib/kube/object';
import { NAMESPACES } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { holderOfPath, isDestroyed, outlivesDestroy } from '@/lib/snapshots/destroyed';
import { ERASURE_FORMAT, type Erasure } from '@/lib/snapshots/erasure';
import {
  askedAt,
  formatOf,
  isRestore,
  isSnapshot,
  phaseOf,
  RESTORE_FORMAT,
  SNAPSHOT_FORMAT,
  type ContentsJournal,
  type SnapshotJournal,
} from '@/lib/snapshots/journal';
import { KEY_NOT_SAVED } from '@/lib/snapshots/key';
import { settingsOf, type Settings } from '@/lib/snapshots/settings';
import { isUpload, isUploading } from '@/lib/snapshots/uploads';
import { STATE_NAMESPACE, type StoredRecord } from '@/lib/state';
import { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RecordStore } from '../cluster/record-store';
import { cannotCheck } from '../cluster/watches';
import { reviewAccess } from '../kube/reviews';
import { KeyedLimit } from '../process/keyed-limit';
import { fileKey } from './file';
import { SnapshotLimits } from './limits';
import { Archive } from './storage/archive';
import { Documents } from './storage/documents';
import { SnapshotKey } from './storage/keys';
import { openStore } from './storage/open';
import { rethrowStoreFailure, type FileStore } from './storage/store';
import { UnerasedFiles } from './storage/unerased';

export const SNAPSHOTS_OFF =
  "Snapshots are off, since Planedeck has nowhere to keep them. A platform admin can turn them on with --snapshot-store, or with the chart's snapshots.bucket.";

/** In one namespace, running or waiting. */
const MOST_UNFINISHED = 20;

/** The records of snapshots and restores, which every replica watches, and the store of their files. */
export class Snapshots {
  readonly records: RecordStore<ContentsJournal>;
  readonly erasures: RecordStore<Erasure>;
  readonly erasuresOn: (clusterPath: string) => Erasure[];
  readonly limits: SnapshotLimits;
  readonly key: SnapshotKey;
  readonly unerased: UnerasedFiles;
  private readonly onPath: (clusterPath: string) => ContentsJournal[];
  private readonly inNamespace: (uid: string) => ContentsJournal[];
  private readonly restoresFrom: (snapshot: string) => ContentsJournal[];
  private readonly turns = new KeyedLimit(1);
  private opened?: Promise<FileStore>;

  constructor(
    private readonly manager: Manager,
    notices: NoticeHub,
  ) {
    this.key = new SnapshotKey(manager);
    this.unerased = new UnerasedFiles(manager.service);
    this.records = new RecordStore<ContentsJournal>(manager, SNAPSHOT_FORMAT, {
      feature: 'Taking snapshots',
      alongside: [RESTORE_FORMAT],
    });
    this.onPath = this.records.index(({ clusterPath }) => clusterPath);
    this.inNamespace = this.records.index(({ holder }) => holder.namespaceUid);
    this.restoresFrom = this.records.index((each) => (isRestore(each) ? each.snapshot : undefined));
    this.limits = new SnapshotLimits(manager, this.records, { onPath: this.onPath, inNamespace: this.inNamespace });
    this.records.announce(notices, ({ holder }) => holder);
    this.erasures = new RecordStore(manager, ERASURE_FORMAT, { feature: 'Erasing snapshots with their control plane' });
    this.erasuresOn = this.erasures.index(({ clusterPath }) => clusterPath);
  }

  get isOn(): boolean {
    return this.manager.config.snapshotStore !== undefined;
  }

  get areCurrent(): boolean {
    return this.records.isCurrent && this.manager.watches.guardsAreCurrent;
  }

  requireOn(): void {
    if (!this.isOn) throw new AppError('SnapshotsOff', SNAPSHOTS_OFF);
  }

  async store(): Promise<FileStore> {
    this.requireOn();
    return (this.opened ??= openStore(this.manager.config.snapshotStore ?? ''));
  }

  async archive(): Promise<Archive> {
    return new Archive(await this.store(), () => this.key.required());
  }

  async documents(): Promise<Documents> {
    return new Documents(await this.store(), () => this.key.required());
  }

  /** Why nothing can be written to the store yet. */
  async keyObstacle(): Promise<string | undefined> {
    return this.isOn && (await this.key.state()).state === 'none' ? KEY_NOT_SAVED : undefined;
  }

  async requireKey(): Promise<void> {
    const obstacle = await this.keyObstacle();
    if (obstacle) throw new AppError('SnapshotsOff', obstacle);
  }

  /** It comes from the UID of Planedeck's namespace, so a cluster that was filled from a backup of this one has its own. */
  async installation(): Promise<string> {
    const { fleet, service } = this.manager;
    const uid =
      fleet.claims.holderFor({ namespace: STATE_NAMESPACE, name: '' }).namespaceUid ||
      (await service.get(NAMESPACES, { name: STATE_NAMESPACE }))?.metadata.uid;
    if (!uid)
      throw new AppError('Unavailable', `The namespace ${STATE_NAMESPACE} does not exist. Run "planedeck install".`);
    return digest(uid).slice(0, 12);
  }

  /** The newest first. */
  on(clusterPath: string): ContentsJournal[] {
    return this.onPath(clusterPath).sort((a, b) => compareText(askedAt(b), askedAt(a)));
  }

  /** Every path that may have snapshots of a namespace. Check each one's home. */
  pathsOf(namespaceUid: string): Set<string> {
    const recorded = this.inNamespace(namespaceUid).map(({ clusterPath }) => clusterPath);
    return new Set([...recorded, ...this.manager.fleet.claimsIn(namespaceUid).map(({ path }) => path)]);
  }

  /**
   * The snapshots on a path, finished or still being taken, that outlive a Destroy. They are those of whoever holds the
   * path's claim, so show them to no other control plane on that path.
   */
  keptOn(clusterPath: string): SnapshotJournal[] {
    return this.on(clusterPath).filter(outlivesDestroy);
  }

  /** The snapshots that destroyed control planes have left, in one namespace or in all. */
  leftBehind(namespaceUid?: string): SnapshotJournal[] {
    return (
      namespaceUid === undefined
        ? this.records.readable().map(({ content }) => content)
        : this.inNamespace(namespaceUid)
    )
      .filter(outlivesDestroy)
      .filter(({ clusterPath }) => isDestroyed(clusterPath, this.manager.fleet));
  }

  /** A namespace's uploads, with any that is still arriving. */
  uploadsIn(namespaceUid: string): SnapshotJournal[] {
    return this.inNamespace(namespaceUid).filter(isSnapshot).filter(isUpload);
  }

  /** A destroyed path has no claim left for its snapshots to follow, so a relink of their namespace hands them over. */
  async relink(earlierUid: string, namespaceUid: string): Promise<void> {
    for (const each of this.uploadsIn(earlierUid))
      await this.change(each, { holder: { ...each.holder, namespaceUid } });
    for (const each of this.leftBehind(earlierUid))
      if (this.manager.fleet.claims.of(each.clusterPath)?.destroyed)
        await this.change(each, { holder: { ...each.holder, namespaceUid } });
  }

  /** The bytes of snapshots that this namespace's organisation may still store. */
  roomLeft(holder: Pick<Holder, 'namespace'>): number {
    return this.limits.roomLeft(holder);
  }

  /**
   * Has the leader erase a control plane's snapshots once it has gone, whatever its policy. Call it just before the
   * delete. If no delete follows, the request lapses within minutes.
   */
  async eraseWithControlPlane(controlPlane: ControlPlane): Promise<void> {
    const { fleet } = this.manager;
    const { namespace, name, uid = '' } = controlPlane.metadata;
    const clusterPath = pathOf(controlPlane);
    const snapshots = this.keptOn(clusterPath).map(({ id }) => id);
    if (!this.records.isCurrent) throw cannotCheck();
    // On a shared path, the snapshots are those of the claim's holder.
    if (!isHeldBy(fleet.claims.of(clusterPath), fleet.claims.holderFor(controlPlane.metadata))) return;
    if (!this.isOn && snapshots.length === 0) return;
    await this.erasures.change(uid, () => ({
      controlPlane: { namespace, name, uid },
      clusterPath,
      snapshots,
      askedAt: new Date().toISOString(),
    }));
  }

  /** Withdraws `eraseWithControlPlane`, if that was called. */
  keepWithControlPlane({ metadata }: ControlPlane): Promise<void> {
    return this.erasures.remove(metadata.uid ?? '');
  }

  isInUse(id: string): boolean {
    return this.restoresFrom(id).some((each) => phaseOf(each) === 'Running');
  }

  /** From the API server, since another replica may have written it a moment ago. */
  read<J extends ContentsJournal>(format: StoredRecord<J>, id: string): Promise<J | undefined> {
    return this.records.of(format).read(id);
  }

  /** Stores a job for the leader to run, unless `instead` throws or finds one that will do. It resolves to the job's id. */
  ask(journal: ContentsJournal, instead?: (others: ContentsJournal[]) => ContentsJournal | undefined): Promise<string> {
    const { namespace, namespaceUid } = journal.holder;
    return this.turns.run(namespaceUid, async () => {
      this.requireOn();
      if (!this.records.isCurrent) throw cannotCheck();
      const existing = instead?.(this.on(journal.clusterPath));
      if (existing) return existing.id;
      if (isSnapshot(journal)) await this.requireKey();
      const unfinished = this.inNamespace(namespaceUid).filter((each) => phaseOf(each) === 'Running');
      // The scheduler has its own limit, and a tenant's queue of jobs must not keep a required snapshot out.
      const isScheduled = isSnapshot(journal) && journal.purpose === 'scheduled';
      if (unfinished.length >= MOST_UNFINISHED && !isScheduled)
        throw new AppError(
          'TooManyRequests',
          `${namespace} has ${MOST_UNFINISHED} snapshots and restores under way. Try again when one has ended.`,
          { retryAfter: 10 },
        );
      await this.add(journal);
      return journal.id;
    });
  }

  /** A snapshot's file must be one that this installation has written, or is about to. */
  async add(journal: ContentsJournal): Promise<void> {
    const facts = isSnapshot(journal) && {
      installation: await this.installation(),
      settings: this.settingsFor(journal),
    };
    await this.records.of(formatOf(journal)).create(journal.id, { ...this.limits.charged(journal), ...facts });
  }

  settingsFor({ settings, clusterPath }: SnapshotJournal): Settings | undefined {
    const { fleet } = this.manager;
    const controlPlane = holderOfPath(clusterPath, fleet);
    return settings ?? (controlPlane && settingsOf(controlPlane, fleet));
  }

  /** For a job that nobody is driving. */
  async change(journal: ContentsJournal, changes: Partial<SnapshotJournal>): Promise<void> {
    await this.records.of(formatOf(journal)).change(journal.id, (now) => now && { ...now, ...changes });
  }

  /** The file first: without its record, nothing would ever erase it. It resolves to false if the bucket keeps an older version. */
  async remove(journal: ContentsJournal): Promise<boolean> {
    // A failed snapshot has no file, and must be removable while the store is down.
    const isErased =
      isSnapshot(journal) && (journal.file || isUploading(journal)) ? await this.removeFile(journal) : true;
    await this.records.of(formatOf(journal)).remove(journal.id);
    return isErased;
  }

  private async removeFile(journal: SnapshotJournal): Promise<boolean> {
    const store = await this.store();
    // The record came with a backup of another management cluster, which may still need its file.
    if (journal.installation && journal.installation !== (await this.installation())) return true;
    const isErased = await store.remove(fileKey(journal)).catch(rethrowStoreFailure);
    if (!isErased) await this.unerased.add(fileKey(journal));
    return isErased;
  }

  /** Only Planedeck's own identity can take the mark off a clone, once that is filled. */
  async requireCloning(): Promise<void> {
    if (!(await reviewAccess(this.manager.service, permission('patch', CONTROL_PLANES))))
      throw new AppError(
        'Unavailable',
        `Clones are off, since Planedeck may not annotate control planes. ${UPDATE_ROLES}`,
      );
  }
}
