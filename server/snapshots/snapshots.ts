import { isHeldBy } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { UPDATE_ROLES } from '@/lib/install/roles';
import { journalName } from '@/lib/jobs/journal';
import { compareText, type KubeObject, type Ref } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { Index, Store } from '@/lib/kube/store';
import { permission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { isDestroyed, noRoomReason, outlivesDestroy } from '@/lib/snapshots/destroyed';
import { ERASURE_FORMAT, erasureRef, type Erasure } from '@/lib/snapshots/erasure';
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
import {
  buildRecord,
  readRecord,
  recordMeta,
  recordSelector,
  recordsOf,
  STATE_NAMESPACE,
  type RecordFormat,
  type StoredRecord,
} from '@/lib/state';
import { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { changeRecord } from '../cluster/records';
import { seenIn, untilCached } from '../cluster/seen';
import { cannotCheck } from '../cluster/watches';
import { createWithNamespace } from '../kube/create';
import { reviewAccess } from '../kube/reviews';
import { KeyedLimit } from '../process/keyed-limit';
import { fileKey } from './file';
import { Archive } from './storage/archive';
import { folderStore } from './storage/folder';
import { ownKeys } from './storage/keys';

export const SNAPSHOTS_OFF =
  "Snapshots are off, since Planedeck has nowhere to keep them. A platform admin can turn them on with --snapshot-store, or with the chart's snapshots.bucket.";

/** In one namespace, running or waiting. */
const MOST_UNFINISHED = 20;

interface Stored extends KubeObject {
  /** Undefined if this release cannot read it. */
  journal?: ContentsJournal;
}

interface StoredErasure extends KubeObject {
  erasure?: Erasure;
}

const refOfJob = (format: RecordFormat, id: string): Ref => recordMeta(format, journalName(format, id));

/** The records of snapshots and restores, which every replica watches, and the store of their files. */
export class Snapshots {
  readonly records = new Store<Stored>();
  private readonly byPath = new Index(this.records, ({ journal }) => journal?.clusterPath);
  private readonly byNamespace = new Index(this.records, ({ journal }) => journal?.holder.namespaceUid);
  private readonly bySource = new Index(this.records, ({ journal }) =>
    journal && isRestore(journal) && phaseOf(journal) === 'Running' ? journal.snapshot : undefined,
  );
  readonly erasures = new Store<StoredErasure>();
  private readonly erasuresByPath = new Index(this.erasures, ({ erasure }) => erasure?.clusterPath);
  private readonly turns = new KeyedLimit(1);
  private readonly watch;
  private opened?: Promise<Archive>;

  constructor(
    private readonly manager: Manager,
    notices: NoticeHub,
  ) {
    this.watch = manager.watches.add<Stored>(CONFIG_MAPS, this.records, {
      feature: 'Taking snapshots',
      namespace: STATE_NAMESPACE,
      labelSelector: recordSelector(SNAPSHOT_FORMAT, RESTORE_FORMAT),
      keep: (record) => ({
        metadata: { ...record.metadata, managedFields: undefined },
        journal: readRecord(SNAPSHOT_FORMAT, record) ?? readRecord(RESTORE_FORMAT, record),
      }),
    });
    manager.watches.add<StoredErasure>(CONFIG_MAPS, this.erasures, {
      feature: 'Erasing snapshots with their control plane',
      ...recordsOf(ERASURE_FORMAT),
      keep: (record) => ({
        metadata: { ...record.metadata, managedFields: undefined },
        erasure: readRecord(ERASURE_FORMAT, record),
      }),
    });
    this.records.subscribe((next, previous) => {
      const { namespace, name } = (next ?? previous)?.journal?.holder ?? {};
      if (name) notices.publish({ topic: 'control-plane', namespace, name });
    });
  }

  get isOn(): boolean {
    return this.manager.config.snapshotStore !== undefined;
  }

  get areCurrent(): boolean {
    return this.watch.isCurrent && this.manager.watches.guardsAreCurrent;
  }

  requireOn(): void {
    if (!this.isOn) throw new AppError('SnapshotsOff', SNAPSHOTS_OFF);
  }

  async archive(): Promise<Archive> {
    this.requireOn();
    const { config, service } = this.manager;
    const { snapshotStore: place = '', snapshotKey } = config;
    const open = async (): Promise<Archive> => {
      // AWS's library takes a while to load, so only those who use it do.
      const store = place.startsWith('s3://')
        ? (await import('./storage/s3')).s3Store(new URL(place))
        : folderStore(place);
      return new Archive(store, async () => snapshotKey ?? ownKeys(service));
    };
    return (this.opened ??= open());
  }

  /** The newest first. */
  on(clusterPath: string): ContentsJournal[] {
    return this.byPath
      .get(clusterPath)
      .flatMap(({ journal }) => journal ?? [])
      .sort((a, b) => compareText(askedAt(b), askedAt(a)));
  }

  /** Every path that may have snapshots of a namespace. Check each one's home. */
  pathsOf(namespaceUid: string): Set<string> {
    const recorded = this.byNamespace.get(namespaceUid).flatMap(({ journal }) => journal?.clusterPath ?? []);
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
    return [...(namespaceUid === undefined ? this.records.values() : this.byNamespace.get(namespaceUid))]
      .flatMap(({ journal }) => journal ?? [])
      .filter(outlivesDestroy)
      .filter(({ clusterPath }) => isDestroyed(clusterPath, this.manager.fleet));
  }

  /** A destroyed path has no claim left for its snapshots to follow, so a relink of their namespace hands them over. */
  async relink(earlierUid: string, namespaceUid: string): Promise<void> {
    for (const each of this.leftBehind(earlierUid))
      if (this.manager.fleet.claims.of(each.clusterPath)?.destroyed)
        await this.change(each, { holder: { ...each.holder, namespaceUid } });
  }

  /** Why this job's control plane cannot have a snapshot now, if it cannot. */
  noRoomFor({ clusterPath, holder }: ContentsJournal): string | undefined {
    return noRoomReason(this.keptOn(clusterPath), this.leftBehind(holder.namespaceUid));
  }

  /**
   * Has the leader erase a control plane's snapshots once it has gone, whatever its policy. Call it just before the
   * delete. If no delete follows, the request lapses within minutes.
   */
  async eraseWithControlPlane(controlPlane: ControlPlane): Promise<void> {
    const { service, fleet } = this.manager;
    const { namespace, name, uid = '' } = controlPlane.metadata;
    const clusterPath = pathOf(controlPlane);
    const snapshots = this.keptOn(clusterPath).map(({ id }) => id);
    if (!this.watch.isCurrent) throw cannotCheck();
    // On a shared path, the snapshots are those of the claim's holder.
    if (!isHeldBy(fleet.claims.of(clusterPath), fleet.claims.holderFor(controlPlane.metadata))) return;
    if (!this.isOn && snapshots.length === 0) return;
    await changeRecord(service, ERASURE_FORMAT, erasureRef(uid), () => ({
      controlPlane: { namespace, name, uid },
      clusterPath,
      snapshots,
      askedAt: new Date().toISOString(),
    }));
  }

  /** Withdraws `eraseWithControlPlane`, if that was called. */
  keepWithControlPlane({ metadata }: ControlPlane): Promise<void> {
    return this.manager.service.delete(CONFIG_MAPS, erasureRef(metadata.uid ?? ''));
  }

  erasuresOn(clusterPath: string): StoredErasure[] {
    return this.erasuresByPath.get(clusterPath);
  }

  isInUse(id: string): boolean {
    return this.bySource.count(id) > 0;
  }

  /** From the API server, since another replica may have written it a moment ago. */
  async read<J extends ContentsJournal>(format: StoredRecord<J>, id: string): Promise<J | undefined> {
    const record = await this.manager.service.get(CONFIG_MAPS, refOfJob(format, id));
    return record && readRecord(format, record);
  }

  /** Stores a job for the leader to run, unless `instead` throws or finds one that will do. It resolves to the job's id. */
  ask(journal: ContentsJournal, instead?: (others: ContentsJournal[]) => ContentsJournal | undefined): Promise<string> {
    const { namespace, namespaceUid } = journal.holder;
    return this.turns.run(namespaceUid, async () => {
      this.requireOn();
      if (!this.watch.isCurrent) throw cannotCheck();
      const existing = instead?.(this.on(journal.clusterPath));
      if (existing) return existing.id;
      const unfinished = this.byNamespace
        .get(namespaceUid)
        .filter((each) => each.journal && phaseOf(each.journal) === 'Running');
      if (unfinished.length >= MOST_UNFINISHED)
        throw new AppError(
          'TooManyRequests',
          `${namespace} has ${MOST_UNFINISHED} snapshots and restores under way. Try again when one has ended.`,
          { retryAfter: 10 },
        );
      await this.add(journal);
      return journal.id;
    });
  }

  async add(journal: ContentsJournal): Promise<void> {
    const format = formatOf(journal);
    const record = buildRecord(format, journalName(format, journal.id), journal);
    await seenIn(this.records, await createWithNamespace(this.manager.service, CONFIG_MAPS, record));
  }

  /** For a job that nobody is driving. */
  change(journal: ContentsJournal, changes: Partial<SnapshotJournal>): Promise<void> {
    const format = formatOf(journal);
    return changeRecord(
      this.manager.service,
      format,
      refOfJob(format, journal.id),
      (now) => now && { ...now, ...changes },
    );
  }

  /** The file first: without its record, nothing would ever erase it. */
  async remove(journal: ContentsJournal): Promise<void> {
    // A failed snapshot has no file, and must be removable while the store is down.
    if (isSnapshot(journal) && journal.file) await (await this.archive()).remove(fileKey(journal));
    const ref = refOfJob(formatOf(journal), journal.id);
    await this.manager.service.delete(CONFIG_MAPS, ref);
    await untilCached(this.records, () => !this.records.get(ref));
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
