import {
  ACTIVITY_FORMAT,
  ACTIVITY_SOURCES,
  activityId,
  joinActivity,
  KUBECTL_ACTIVITY_FORMAT,
  newestFirst,
  OLDER_ACTIVITY_FORMAT,
  type ActivityEntry,
  type ActivitySource,
  type OlderActivity,
} from '@/lib/activity/record';
import type { KubeObject } from '@/lib/kube/object';
import { NAMESPACES } from '@/lib/kube/resources';
import { recordRef, STATE_NAMESPACE } from '@/lib/state';
import { ActivityRecords } from '../cluster/activity-log';
import type { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';

/** Of each namespace, this many entries are held in memory for lists that span namespaces. */
const RECENT = 20;
const KEPT_AFTER_NAMESPACE_MS = 30 * 24 * 3600 * 1000;

const recent = (entries: ActivityEntry[]): ActivityEntry[] => entries.slice(0, RECENT);
const nameOf = (source: ActivitySource, uid?: string): string =>
  recordRef(ACTIVITY_SOURCES[source], activityId(uid)).name;
const sourceOf = (name: string): ActivitySource =>
  name.startsWith(KUBECTL_ACTIVITY_FORMAT.record) ? 'kubectl' : 'planedeck';

/** The stored activity, for reading. Actors write it. */
export class RecentActivity {
  private readonly newer: RecordStore<ActivityEntry[]>;
  private readonly older: RecordStore<OlderActivity>;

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
    this.newer.sweep((records) => this.longGone(records, ({ metadata }) => metadata.name));
    this.older.sweep((records) => this.longGone(records, (each) => this.older.idOf(each)));
  }

  /** One namespace's whole record, or without one the platform's. */
  async of(source: ActivitySource, namespace: string | undefined): Promise<ActivityEntry[]> {
    const { service } = this.manager;
    // Not from the cache, which could still have the UID of an earlier namespace of this name.
    const uid = namespace && (await service.get(NAMESPACES, { name: namespace }))?.metadata.uid;
    return uid || !namespace ? new ActivityRecords(service, source).read(uid) : [];
  }

  /** The latest entries of these namespaces, or without any of every record, the platform's too. */
  latest(source: ActivitySource, namespaces?: KubeObject[]): Iterable<ActivityEntry> {
    const names =
      namespaces?.map(({ metadata }) => nameOf(source, metadata.uid ?? '')) ??
      [
        ...this.newer.readable().map(({ metadata }) => metadata.name),
        ...this.older.readable().map((each) => this.older.idOf(each)),
      ].filter((name) => sourceOf(name) === source);
    return newestFirst([...new Set(names)].map((name) => this.cached(name)).filter(({ length }) => length > 0));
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
