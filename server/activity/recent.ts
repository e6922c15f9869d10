import { LRUCache } from 'lru-cache';
import { withIds, type HistoryEntry } from '@/lib/activity/entries';
import type { Stream } from '@/lib/activity/files';
import {
  ACTIVITY_FORMAT,
  ACTIVITY_SOURCES,
  activityId,
  joinActivity,
  KUBECTL_ACTIVITY_FORMAT,
  OLDER_ACTIVITY_FORMAT,
  SOURCES,
  type ActivityEntry,
  type ActivitySource,
  type OlderActivity,
} from '@/lib/activity/record';
import { AppError } from '@/lib/errors';
import type { KubeObject } from '@/lib/kube/object';
import { recordRef, STATE_NAMESPACE } from '@/lib/state';
import { ActivityRecords } from '../cluster/activity-log';
import type { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';
import type { Decoded } from '../cluster/records';

/** Of each namespace, this many entries are held in memory for lists that span namespaces. */
const RECENT = 20;
const KEPT_AFTER_NAMESPACE_MS = 30 * 24 * 3600 * 1000;

const recent = (entries: ActivityEntry[]): ActivityEntry[] => entries.slice(0, RECENT);
const nameOf = (source: ActivitySource, uid?: string): string =>
  recordRef(ACTIVITY_SOURCES[source], activityId(uid)).name;
const sourceOf = (name: string): ActivitySource =>
  name.startsWith(KUBECTL_ACTIVITY_FORMAT.record) ? 'kubectl' : 'planedeck';
const streamOf = (name: string): Stream => ({
  source: sourceOf(name),
  home: name.replace(/^(kubectl-)?activity-/, ''),
});

/** The capped records of activity, for reading. With a store, the leader moves whatever is in them there. */
export class RecentActivity {
  private readonly newer: RecordStore<ActivityEntry[]>;
  private readonly older: RecordStore<OlderActivity>;
  private readonly whole = new LRUCache<string, HistoryEntry[]>({ max: 100 });

  constructor(private readonly manager: Manager) {
    const feature = 'Listing recent activity';
    this.newer = new RecordStore(manager, ACTIVITY_FORMAT, {
      feature,
      alongside: [KUBECTL_ACTIVITY_FORMAT],
      keep: recent,
    });
    this.older = new RecordStore(manager, OLDER_ACTIVITY_FORMAT, {
      feature: 'Listing older activity',
      keep: ({ entries, copied }) => ({
        entries: recent(entries),
        copied: copied && { ...copied, entries: recent(copied.entries) },
      }),
    });
    if (manager.config.snapshotStore !== undefined) return;
    this.newer.sweep((records) => this.longGone(records, ({ metadata }) => metadata.name));
    this.older.sweep((records) => this.longGone(records, (each) => this.older.idOf(each)));
  }

  /** The streams that have readable records, in one home or in all. */
  streams(home?: string): Stream[] {
    const names =
      home === undefined
        ? [
            ...this.newer.readable().map(({ metadata }) => metadata.name),
            ...this.older.readable().map((each) => this.older.idOf(each)),
          ]
        : SOURCES.map((source) => nameOf(source, home)).filter((name) =>
            this.recordsOf(name).some((each) => each?.content),
          );
    return [...new Set(names)].map(streamOf);
  }

  /** The time of a stream's newest entry. */
  lastOf({ source, home }: Stream): string {
    return this.cached(nameOf(source, home)).reduce((last, { at }) => (at > last ? at : last), '');
  }

  /** A stream's entries in order. It skips a record that cannot be read, which the Status page names. */
  async read({ source, home }: Stream): Promise<HistoryEntry[]> {
    const name = nameOf(source, home);
    const cached = this.cached(name);
    if (cached.length < RECENT) return withIds(cached);
    const version = [name, ...this.recordsOf(name).map((each) => each?.metadata.resourceVersion)].join();
    const entries =
      this.whole.get(version) ??
      withIds(
        await new ActivityRecords(this.manager.service, source).read(home).catch((error: unknown) => {
          if (error instanceof AppError) return cached;
          throw error;
        }),
      );
    this.whole.set(version, entries);
    return entries;
  }

  onChange(listener: (home: string) => void, signal?: AbortSignal): void {
    const tell = (name: string): void => listener(streamOf(name).home);
    this.newer.cache.subscribe((next, previous) => tell(((next ?? previous) as KubeObject).metadata.name), signal);
    this.older.cache.subscribe((next, previous) => tell(this.older.idOf((next ?? previous) as KubeObject)), signal);
  }

  private recordsOf(name: string): (Decoded<unknown> | undefined)[] {
    return [this.newer.cache.get({ namespace: STATE_NAMESPACE, name }), this.older.cached(name)];
  }

  private cached(name: string): ActivityEntry[] {
    const newer = this.newer.cache.get({ namespace: STATE_NAMESPACE, name });
    return recent(joinActivity(sourceOf(name), this.older.cached(name)?.content, newer));
  }

  /** The records of namespaces that were deleted long ago. */
  private longGone(records: KubeObject[], nameIn: (record: KubeObject) => string): KubeObject[] {
    const uids = [undefined, ...[...this.manager.fleet.namespaces.values()].map(({ metadata }) => metadata.uid)];
    const living = new Set(uids.flatMap((uid) => [nameOf('planedeck', uid), nameOf('kubectl', uid)]));
    const isOld = (name: string): boolean =>
      Date.now() - Date.parse(this.cached(name)[0]?.at ?? '') > KEPT_AFTER_NAMESPACE_MS;
    return records.filter((each) => !living.has(nameIn(each)) && isOld(nameIn(each)));
  }
}
