import {
  ACTIVITY_SOURCES,
  activityRef,
  newestFirst,
  readActivity,
  type ActivityEntry,
  type ActivitySource,
} from '@/lib/activity/record';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { recordSelector, STATE_NAMESPACE, unreadableRecord } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { ignoring } from '../kube/errors';

/** Of each record, this many entries are held in memory for lists that span namespaces. */
const RECENT = 20;
const KEPT_AFTER_NAMESPACE_MS = 30 * 24 * 3600 * 1000;

interface Recent extends KubeObject {
  entries?: ActivityEntry[];
}

/** The stored activity, for reading. Actors write it. */
export class RecentActivity {
  private readonly recent = new Store<Recent>();

  constructor(private readonly manager: Manager) {
    manager.watches.add<Recent>(CONFIG_MAPS, this.recent, {
      feature: 'Listing recent activity',
      namespace: STATE_NAMESPACE,
      labelSelector: recordSelector(...Object.values(ACTIVITY_SOURCES)),
      keep: (record) => ({
        metadata: { ...record.metadata, managedFields: undefined },
        entries: readActivity(record)?.slice(0, RECENT),
      }),
    });
    manager.sweep(() => this.sweep());
  }

  /** One namespace's whole record, or without one the platform's. */
  async of(source: ActivitySource, namespace: string | undefined): Promise<ActivityEntry[]> {
    const { service } = this.manager;
    // Not from the cache, which could still have the UID of an earlier namespace of this name.
    const uid = namespace && (await service.get(NAMESPACES, { name: namespace }))?.metadata.uid;
    const record = uid || !namespace ? await service.get(CONFIG_MAPS, activityRef(uid, source)) : undefined;
    const entries = record ? readActivity(record) : [];
    if (!entries) throw unreadableRecord(activityRef(uid, source));
    return entries;
  }

  /** The names of the records that this release cannot read. */
  unreadable(): string[] {
    return [...this.recent.values()].flatMap(({ metadata, entries }) => (entries ? [] : metadata.name));
  }

  /** The latest entries of these namespaces, or without any of every record, the platform's too. */
  latest(source: ActivitySource, namespaces?: KubeObject[]): Iterable<ActivityEntry> {
    const records =
      namespaces?.flatMap(({ metadata }) => this.recent.get(activityRef(metadata.uid ?? '', source)) ?? []) ??
      [...this.recent.values()].filter(({ metadata }) => metadata.name.startsWith(ACTIVITY_SOURCES[source].record));
    return newestFirst(records.map(({ entries = [] }) => entries));
  }

  /** Removes the records of namespaces that are long gone. */
  private async sweep(): Promise<void> {
    const { watches, fleet, service } = this.manager;
    if (!watches.guardsAreCurrent) return;
    const uids = [undefined, ...[...fleet.namespaces.values()].map(({ metadata }) => metadata.uid)];
    const living = new Set(uids.flatMap((uid) => [activityRef(uid).name, activityRef(uid, 'kubectl').name]));
    for (const { metadata, entries } of [...this.recent.values()]) {
      if (!living.has(metadata.name) && Date.now() - Date.parse(entries?.[0]?.at ?? '') > KEPT_AFTER_NAMESPACE_MS)
        await service.delete(CONFIG_MAPS, metadata).catch(ignoring(409));
    }
  }
}
