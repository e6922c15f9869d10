import { gapEntry, inOrder, isoTime, withIds, type HistoryEntry } from '@/lib/activity/entries';
import type { ActivityFile, Stream } from '@/lib/activity/files';
import { merged, type Part } from '@/lib/activity/merge';
import { spanOf } from '@/lib/activity/page';
import { activityId, SOURCES, type ActivityEntry } from '@/lib/activity/record';
import { endOf, type ActivityFilter } from '@/lib/activity/requests';
import { NAMESPACES } from '@/lib/kube/resources';
import type { Origin } from '@/lib/recovery/head';
import { ActivityRecords } from '../cluster/activity-log';
import type { Manager } from '../cluster/manager';
import { sha256 } from '../process/hash';
import type { Snapshots } from '../snapshots/snapshots';
import { ActivityArchiver } from './archiver';
import { newFileCache } from './files';
import { FEW_HOMES, FleetListing } from './listing';
import { unpack, type PendingActivity, type PendingRecord } from './pending';
import type { RecentActivity } from './recent';
import { cutoffOf, openFiles, retentionOf } from './store';
import { ActivityTransfers, type Move } from './transfers';

const COPYING = 'The activity from before the recovery is still being copied.';
const STALE = 'What Planedeck knows of the cluster is stale, so the latest entries may be missing.';

/** The UIDs of namespaces, or with `all` every home that there is or was. */
export type Homes = string[] | 'all';

export interface Reading {
  /** Newest first. It rejects if the store fails. */
  batches: AsyncIterable<HistoryEntry[]>;
  /** Why entries may be missing. */
  incomplete?: string;
  /** Since when entries have been waiting for the store, if it is behind. */
  stuckSince?: string;
}

/** All activity, wherever it is: in the store, on its way there, or in the capped records. It filters nothing by reader. */
export class ActivityHistory {
  /** Like `stored`, it is there only with a store. */
  readonly archiver?: ActivityArchiver;
  private readonly stored?: { pending: PendingActivity; transfers: ActivityTransfers };
  private readonly listing = new FleetListing();
  private readonly cache = newFileCache();

  constructor(
    private readonly manager: Manager,
    private readonly snapshots: Snapshots,
    private readonly recent: RecentActivity,
    pending: PendingActivity | undefined,
  ) {
    if (!pending) return;
    const transfers = new ActivityTransfers(manager);
    this.stored = { pending, transfers };
    this.archiver = new ActivityArchiver(manager, { snapshots, pending, recent, transfers });
    pending.records.cache.subscribe((next, previous) => {
      // A record that has grown during its move is not deleted, but it still holds what was stored.
      if (previous && previous.metadata.uid !== next?.metadata.uid)
        this.listing.outdate(pending.streamOf(previous).home);
    });
    recent.onChange((home) => this.listing.outdate(home));
    transfers.records.cache.subscribe(() => this.listing.forget());
    manager.watches.stateChanges.add(() => this.listing.forget());
  }

  /** In seconds. Without a store there is none. */
  get retention(): number | undefined {
    return this.stored && retentionOf(this.manager);
  }

  /** A namespace's home, or without one the platform's. A namespace that does not exist has none. */
  async homesOf(namespace: string | undefined): Promise<string[]> {
    // Not from the cache, which could still have the UID of an earlier namespace of this name.
    const uid = namespace && (await this.manager.service.get(NAMESPACES, { name: namespace }))?.metadata.uid;
    return uid || !namespace ? [activityId(uid || undefined)] : [];
  }

  /** Only the source and the span of the filter are applied. */
  async read(homes: Homes, filter: ActivityFilter, { withoutStore = false } = {}): Promise<Reading> {
    const span = spanOf(filter);
    const isWanted = ({ source }: Stream): boolean => source === (filter.source ?? source);
    if (!this.stored) return { batches: merged(await this.cappedParts(homes, isWanted), span) };

    const { pending, transfers } = this.stored;
    const moves = transfers.moves();
    const wanted = homes === 'all' ? undefined : new Set(homes);
    for (const { from, to } of moves.toReversed()) if (wanted?.has(to)) wanted.add(from);
    const isOwn = (stream: Stream): boolean => isWanted(stream) && (wanted?.has(stream.home) ?? true);
    const few = wanted && wanted.size <= FEW_HOMES ? [...wanted] : undefined;

    // The cluster before the store, since that is the way that entries go.
    const waiting = (few?.flatMap((home) => pending.of(home)) ?? pending.of()).filter(isOwn);
    const capped = (few?.flatMap((home) => this.recent.streams(home)) ?? this.recent.streams()).filter(isOwn);
    const [oldest] = pending.stuck(waiting).sort((a, b) => a.createdAt - b.createdAt);
    const reading = {
      stuckSince: oldest && isoTime(oldest.createdAt),
      incomplete: pending.records.isCurrent && transfers.records.isCurrent ? undefined : STALE,
    };
    const cutoff = cutoffOf(this.manager);
    const inTime = { ...span, from: span.from > cutoff ? span.from : cutoff };
    const inCluster = (relist: (home: string) => Promise<Part[]>): Part[] => [
      ...waiting.map(pendingPart),
      ...capped.map((stream) => this.cappedPart(stream, relist)),
    ];
    if (withoutStore)
      return {
        ...reading,
        batches: merged(
          inCluster(async () => []),
          inTime,
        ),
      };

    const files = await openFiles(this.snapshots, { cache: this.cache });
    if (transfers.copies(files.installation).length > 0) reading.incomplete = COPYING;
    const seen = new Set<string>();
    const until = filter.until === undefined ? undefined : endOf(filter.until);
    const partsOf = (listed: ActivityFile[]): Part[] =>
      listed
        .filter((file) => isOwn(file) && !seen.has(file.key) && seen.add(file.key))
        .map((file) => files.partOf(file, relist, until));
    const relist = async (home: string): Promise<Part[]> => {
      this.listing.outdate(home);
      const later = [...moves, ...transfers.moves()].flatMap(({ from, to }) => (from === home ? to : []));
      return partsOf((await Promise.all([...new Set([home, ...later])].map((each) => files.listTwice(each)))).flat());
    };
    // The earlier UIDs first, for the same reason. No record tells of each file that a move writes.
    const listed: ActivityFile[][] = [];
    if (few) for (const home of few.toReversed()) listed.push(await files.listTwice(home));
    else listed.push(await (moves.length > 0 ? files.listTwice() : this.listing.all(files)));
    return { ...reading, batches: merged([...inCluster(relist), ...partsOf(listed.flat())], inTime) };
  }

  /** Whether a change in a namespace has left such an entry since a time. The store is asked only if the cluster has none. */
  async hasEntry(
    namespace: string | undefined,
    since: string,
    test: (entry: ActivityEntry) => boolean,
  ): Promise<boolean> {
    const homes = await this.homesOf(namespace);
    for (const withoutStore of this.stored ? [true, false] : [true]) {
      const { batches } = await this.read(homes, { source: 'planedeck', since }, { withoutStore });
      for await (const batch of batches) if (batch.some((entry) => entry.at >= since && test(entry))) return true;
    }
    return false;
  }

  /** Gives a namespace the activity that it had under an earlier UID. */
  async relink(from: string, to: string): Promise<void> {
    if (this.stored) return this.stored.transfers.move([{ from, to }]);
    for (const source of SOURCES) await new ActivityRecords(this.manager.service, source).carry(from, to);
  }

  /** For a recovery: this installation gets its own copy of what others did until then. */
  async copyFrom(origins: Origin[]): Promise<void> {
    for (const { installation, until } of origins) await this.stored?.transfers.copyFrom(installation, until);
  }

  /** For a recovery, after `copyFrom`. */
  async move(moves: Move[]): Promise<void> {
    await this.stored?.transfers.move(moves);
  }

  /** One namespace is read afresh, so that a change through another replica is there at once. */
  private async cappedParts(homes: Homes, isWanted: (stream: Stream) => boolean): Promise<Part[]> {
    const [only] = homes !== 'all' && homes.length === 1 ? homes : [];
    if (only) {
      const streams = SOURCES.map((source) => ({ home: only, source })).filter(isWanted);
      const lists = await Promise.all(
        streams.map(({ source }) => new ActivityRecords(this.manager.service, source).read(only)),
      );
      return lists
        .map(withIds)
        .map((entries) => ({ first: '', last: entries[0]?.at ?? '', read: async () => ({ entries }) }));
    }
    const streams = homes === 'all' ? this.recent.streams() : homes.flatMap((home) => this.recent.streams(home));
    return streams.filter(isWanted).map((stream) => ({
      first: '',
      last: this.recent.lastOf(stream),
      read: async () => ({ entries: await this.recent.read(stream) }),
    }));
  }

  /** With a store, the leader may be moving these there, so they have the ids that it gives them. */
  private cappedPart(stream: Stream, relist: (home: string) => Promise<Part[]>): Part {
    return {
      first: '',
      last: this.recent.lastOf(stream),
      read: async () => {
        const { lists } = await new ActivityRecords(this.manager.service, stream.source).readApart(stream.home);
        return { entries: inOrder(lists.flatMap(withIds)), instead: await relist(stream.home) };
      },
    };
  }
}

function pendingPart({ metadata, content, createdAt }: PendingRecord): Part {
  if (content) return { first: content.first, last: content.last, read: async () => ({ entries: unpack(content) }) };
  const at = isoTime(createdAt);
  const cause = 'this release cannot read their record. The Status page names it';
  const gap = gapEntry({ at, id: sha256(metadata.name).slice(0, 12) }, { from: at, to: at }, cause);
  return { first: at, last: at, read: async () => ({ entries: [gap] }) };
}
