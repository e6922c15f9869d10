import type { Holder } from '@/lib/claims/claim';
import { schedulesOf } from '@/lib/fleet/schedules';
import { holderOfPath } from '@/lib/snapshots/destroyed';
import { isSnapshot, type ContentsJournal, type SnapshotJournal } from '@/lib/snapshots/journal';
import { allowanceFor, chargeFor, noRoomMessage, useOf, type Use } from '@/lib/snapshots/limit';
import { replacedBy } from '@/lib/snapshots/retention';
import { DEFAULT_SNAPSHOT_LIMIT, LEAST_CHARGE } from '@/lib/snapshots/size';
import type { Manager } from '../cluster/manager';
import type { RecordStore } from '../cluster/record-store';
import { snapshotFailure } from './storage/store';

/** A file that has been written counts until its record says so too, or for this long if no record follows. */
const RECORDED_WITHIN_MS = 60_000;

interface Writing extends Pick<SnapshotJournal, 'scheduledFor'> {
  organisation: string;
  file: { bytes: number };
}

interface Indexes {
  onPath(clusterPath: string): ContentsJournal[];
  inNamespace(uid: string): ContentsJournal[];
}

/** Holds each organisation, with all its projects, to its limit of bytes in the store. */
export class SnapshotLimits {
  private readonly takenIn: (organisationUid: string) => ContentsJournal[];
  /** By the snapshot's id. */
  private readonly writing = new Map<string, Writing>();
  /** Rises whenever a stored file comes or goes. */
  private revision = 0;

  constructor(
    private readonly manager: Manager,
    records: RecordStore<ContentsJournal>,
    private readonly indexes: Indexes,
  ) {
    this.takenIn = records.index((each) => (isSnapshot(each) ? each.organisationUid : undefined));
    records.cache.subscribe((next, previous) => {
      const stored = [next?.content, previous?.content].find((each) => each && isSnapshot(each) && each.file);
      if (!stored) return;
      this.writing.delete(stored.id);
      this.revision++;
    });
  }

  /** The top of a namespace's tree, which is the namespace itself if it is in none. */
  organisationOf(namespace: string): string {
    const line = new Set([namespace]);
    for (const each of line) line.add(this.manager.fleet.forest.parentOf(each) ?? each);
    return [...line].at(-1) ?? namespace;
  }

  /** Notes in a new snapshot's record which organisation pays for it if its project is deleted. */
  charged<J extends ContentsJournal>(journal: J): J {
    if (!isSnapshot(journal)) return journal;
    return { ...journal, organisationUid: this.uidOf(this.organisationOf(journal.holder.namespace)) };
  }

  limitOf(organisation: string): number {
    return this.manager.fleet.forest.tenant(organisation)?.snapshotLimit ?? this.usualLimit;
  }

  get usualLimit(): number {
    return this.manager.config.snapshotLimit ?? DEFAULT_SNAPSHOT_LIMIT;
  }

  /** By one namespace, without its projects. */
  usedIn(namespace: string): number {
    return useOf(this.indexes.inNamespace(this.uidOf(namespace) ?? '').filter(isSnapshot)).all;
  }

  /** It counts what deleted projects have left too, or making and deleting projects would multiply the limit. */
  usedBy(organisation: string): Use {
    const uids = this.manager.fleet.forest.reachOf(organisation).flatMap((name) => this.uidOf(name) ?? []);
    const left = this.takenIn(this.uidOf(organisation) ?? '').filter(
      ({ holder }) => this.uidOf(holder.namespace) !== holder.namespaceUid,
    );
    return useOf([...uids.flatMap((uid) => this.indexes.inNamespace(uid)), ...left].filter(isSnapshot));
  }

  roomLeft({ namespace }: Pick<Holder, 'namespace'>): number {
    const organisation = this.organisationOf(namespace);
    const room = allowanceFor(
      {},
      this.limitOf(organisation),
      this.withWriting(organisation, this.usedBy(organisation)),
    );
    return room < LEAST_CHARGE ? 0 : room;
  }

  /** Runs `write`, which must tell `onBytes` how large the file is so far. That throws once the file does not fit. */
  async metered<T>(snapshot: SnapshotJournal, write: (onBytes: (total: number) => void) => Promise<T>): Promise<T> {
    const { id, holder, scheduledFor } = snapshot;
    const organisation = this.organisationOf(holder.namespace);
    const own: Writing = { organisation, scheduledFor, file: { bytes: 0 } };
    let known: { revision: number; stored: Use; replaces: SnapshotJournal[] } | undefined;
    const onBytes = (total: number): void => {
      if (known?.revision !== this.revision)
        known = { revision: this.revision, stored: this.usedBy(organisation), replaces: this.replacedBy(snapshot) };
      const limit = this.limitOf(organisation);
      const used = this.withWriting(organisation, known.stored, own);
      if (chargeFor(total) > allowanceFor(snapshot, limit, used, known.replaces))
        throw snapshotFailure(noRoomMessage(limit));
      own.file.bytes = total;
    };
    const forget = (): unknown => this.writing.get(id) === own && this.writing.delete(id);

    this.writing.set(id, own);
    try {
      onBytes(0);
      const written = await write(onBytes);
      setTimeout(forget, RECORDED_WITHIN_MS).unref();
      return written;
    } catch (error) {
      forget();
      throw error;
    }
  }

  private withWriting(organisation: string, stored: Use, except?: Writing): Use {
    const use = useOf(
      [...this.writing.values()].filter((each) => each !== except && each.organisation === organisation),
    );
    return { all: stored.all + use.all, required: stored.required + use.required };
  }

  private replacedBy(snapshot: SnapshotJournal): SnapshotJournal[] {
    const { fleet } = this.manager;
    const controlPlane = snapshot.purpose === 'scheduled' && holderOfPath(snapshot.clusterPath, fleet);
    if (!controlPlane) return [];
    return replacedBy(snapshot, this.indexes.onPath(snapshot.clusterPath), schedulesOf(controlPlane, fleet));
  }

  private uidOf(name: string): string | undefined {
    return this.manager.fleet.namespaces.get({ name })?.metadata.uid;
  }
}
