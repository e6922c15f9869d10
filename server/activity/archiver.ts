import { dueIn } from '@/lib/activity/backlog';
import { isoTime, withIds, type HistoryEntry } from '@/lib/activity/entries';
import { ENTRIES_PER_FILE, type ActivityFile } from '@/lib/activity/files';
import { merged, type Part } from '@/lib/activity/merge';
import { groupBy } from '@/lib/group-by';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { ActivityRecords } from '../cluster/activity-log';
import type { Manager } from '../cluster/manager';
import { ignoring } from '../kube/errors';
import { WorkQueue } from '../kube/queue';
import { KeyedLimit } from '../process/keyed-limit';
import { allFinished, mapAtOnce } from '../process/timing';
import type { Snapshots } from '../snapshots/snapshots';
import type { ActivityFiles } from './files';
import { unpack, type PendingActivity } from './pending';
import type { RecentActivity } from './recent';
import { cutoffOf, openFiles } from './store';
import type { ActivityTransfers, Move } from './transfers';

const HOMES_AT_ONCE = 4;
/** A tenant with more waits for its next turn. */
const RECORDS_PER_TURN = 50;
const KEY_RECHECK_MS = 30_000;
const WATCH_RECHECK_MS = 1_000;
const ERASE_EVERY_MS = 6 * 3_600_000;
/** A file is rewritten once its oldest entry is this far past the retention, and so once a day at most. */
const ERASE_SLACK_MS = 86_400_000;

interface Parts {
  snapshots: Snapshots;
  pending: PendingActivity;
  recent: RecentActivity;
  transfers: ActivityTransfers;
}

/** Has the leader move activity from the cluster to the store, carry out transfers, and erase what has aged out. */
export class ActivityArchiver {
  private readonly turns = new KeyedLimit(1);
  private keyCheck?: { at: number; isMissing: Promise<boolean> };

  constructor(
    private readonly manager: Manager,
    private readonly parts: Parts,
  ) {
    manager.lead((term) => this.follow(term));
  }

  private follow(signal: AbortSignal): void {
    const { pending, recent, transfers } = this.parts;
    const queue = (name: string, concurrency: number, work: (key: string) => Promise<number | void>): WorkQueue =>
      new WorkQueue(name, async (key) => ((await this.lacksKey()) ? KEY_RECHECK_MS : work(key)), {
        signal,
        concurrency,
      });

    const homes = queue('storing activity', HOMES_AT_ONCE, async (home) => {
      const waiting = pending.of(home).filter(({ content }) => content);
      const hasCapped = recent.streams(home).length > 0;
      if (!hasCapped && waiting.length === 0) return;
      return (hasCapped ? 0 : dueIn(waiting, Date.now())) || this.archive(home);
    });
    pending.records.cache.subscribe((next, previous) => {
      const record = next ?? previous;
      if (record) homes.add(pending.streamOf(record).home);
    }, signal);
    recent.onChange((home) => homes.add(home), signal);
    for (const { home } of [...pending.of(), ...recent.streams()]) homes.add(home);

    const transferring = queue('transferring activity', 1, () => this.transfer(signal));
    transfers.records.cache.subscribe(() => transferring.add('all'), signal);
    transferring.add('all');
    queue('erasing old activity', 1, () => this.erase(signal).then(() => ERASE_EVERY_MS)).add('all');
  }

  /** Every tenant with entries asks, so they share an answer. */
  private lacksKey(): Promise<boolean> {
    if (!this.keyCheck || Date.now() - this.keyCheck.at >= KEY_RECHECK_MS)
      this.keyCheck = { at: Date.now(), isMissing: this.parts.snapshots.keyObstacle().then(Boolean, () => false) };
    return this.keyCheck.isMissing;
  }

  /** The store first. A record that has grown meanwhile stays, and is stored again with the same ids. */
  archive(home: string): Promise<void> {
    const { snapshots, pending, recent } = this.parts;
    return this.turns.run(home, async () => {
      const files = await openFiles(snapshots);
      for (const stream of recent.streams(home)) {
        const { lists, records } = await new ActivityRecords(this.manager.service, stream.source).readApart(home);
        if (lists.flat().length > 0) await files.append(stream, lists.flatMap(withIds));
        for (const record of records) await this.manager.service.delete(CONFIG_MAPS, record.metadata);
      }
      const waiting = pending.of(home).filter(({ content }) => content);
      for (const [source, all] of groupBy(waiting, (each) => each.source)) {
        const records = all.sort((a, b) => a.createdAt - b.createdAt).slice(0, RECORDS_PER_TURN);
        await files.append(
          { home, source },
          records.flatMap(({ content }) => (content ? unpack(content) : [])),
        );
        await mapAtOnce(8, records, (record) => pending.records.remove(record).catch(ignoring(409)));
      }
    });
  }

  async erase(signal?: AbortSignal): Promise<void> {
    const files = await openFiles(this.parts.snapshots);
    const cutoff = cutoffOf(this.manager);
    const overdue = isoTime(Date.parse(cutoff) - ERASE_SLACK_MS);
    for (const file of await files.list())
      if (!signal?.aborted && (file.last < cutoff || file.first < overdue))
        await this.turns.run(file.home, () => files.trim(file, cutoff));
  }

  /** Copies come first, since what they bring may have to be moved. */
  private async transfer(signal: AbortSignal): Promise<number | void> {
    const { snapshots, pending, transfers } = this.parts;
    if (!transfers.records.isCurrent || !pending.records.isCurrent) return WATCH_RECHECK_MS;
    const own = await openFiles(snapshots);
    if (!transfers.records.cached(own.installation)) await transfers.copyFrom(own.installation);
    const finish = async <Item>(
      record: KubeObject,
      items: Item[],
      work: (item: Item) => Promise<void>,
    ): Promise<void> => {
      for (let at = 0; at < items.length; at += HOMES_AT_ONCE) {
        signal.throwIfAborted();
        await allFinished(items.slice(at, at + HOMES_AT_ONCE).map(work));
      }
      await transfers.records.remove(record);
    };
    const withMoves = transfers.withMoves();
    for (const record of transfers.copies(own.installation)) {
      const { installation, until = record.metadata.creationTimestamp ?? '' } = record.content;
      const other = await openFiles(snapshots, { installation });
      const streams = [...groupBy(await other.listTwice(), ({ home, source }) => `${home} ${source}`).values()];
      await finish(record, streams, (files) => this.copy(other, files, own, { until: Date.parse(until) }));
    }
    for (const record of withMoves) await finish(record, record.content.moves ?? [], (each) => this.move(own, each));
  }

  private async move(files: ActivityFiles, { from, to }: Move): Promise<void> {
    const { pending } = this.parts;
    // The records of the old UID come back with a backup too.
    for (let turns = pending.of(from).length / RECORDS_PER_TURN; turns >= 0; turns--) await this.archive(from);
    await this.turns.run(from, async () => {
      for (const listed of groupBy(await files.list(from), ({ source }) => source).values()) {
        await this.copy(files, listed, files, { home: to });
        // One that cannot be read has left a gap in the copy, and may yet open with another key.
        for (const file of listed) if ((await files.read(file)) !== 'unreadable') await files.remove(file);
      }
    });
  }

  /** Copies one stream. Its installation may be alive, and merging the files meanwhile. */
  private async copy(
    from: ActivityFiles,
    listed: ActivityFile[],
    to: ActivityFiles,
    { home, until }: { home?: string; until?: number },
  ): Promise<void> {
    const [stream] = listed;
    if (!stream) return;
    const seen = new Set<string>();
    const partsOf = (files: ActivityFile[]): Part[] =>
      files
        .filter(({ key, source }) => source === stream.source && !seen.has(key) && seen.add(key))
        .map((file) => from.partOf(file, async () => partsOf(await from.listTwice(stream.home)), until));
    const span = {
      from: cutoffOf(this.manager),
      after: until === undefined ? undefined : { at: isoTime(until), id: '' },
    };
    const target = { source: stream.source, home: home ?? stream.home };
    let held: HistoryEntry[] = [];
    for await (const batch of merged(partsOf(listed), span)) {
      held = held.concat(batch);
      await to.write(target, held.splice(0, held.length - (held.length % ENTRIES_PER_FILE)));
    }
    await to.write(target, held);
  }
}
