import { ACTIVITY_FORMAT, activityRef, newestFirst, readActivity, type ActivityEntry } from '@/lib/activity/record';
import type { ActivityQuery } from '@/lib/activity/requests';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { recordSelector, STATE_NAMESPACE } from '@/lib/state';
import { ActivityWriter } from '../cluster/activity-writer';
import type { Caller } from '../cluster/actor';
import type { FleetWatch } from '../cluster/fleet-watch';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { log } from '../process/log';

/** Of each record, this many entries are held in memory for lists that span namespaces. */
const RECENT = 20;
const DEFAULT_LIMIT = 50;
const KEPT_AFTER_NAMESPACE_MS = 30 * 24 * 3600 * 1000;

interface Recent extends KubeObject {
  entries?: ActivityEntry[];
}

/** Who did what, and when. As with the Cache, reading demands a user. */
export class Activity {
  private readonly recent = new Store<Recent>();
  private readonly writer: ActivityWriter | undefined;

  constructor(
    private readonly client: KubeClient,
    private readonly source: FleetWatch,
    readOnly: boolean,
  ) {
    this.writer = readOnly ? undefined : new ActivityWriter(client);
    source.watches.add<Recent>(CONFIG_MAPS, this.recent, {
      feature: 'Listing recent activity',
      namespace: STATE_NAMESPACE,
      labelSelector: recordSelector(ACTIVITY_FORMAT),
      keep: (record) => ({
        metadata: { ...record.metadata, managedFields: undefined },
        entries: readActivity(record)?.slice(0, RECENT),
      }),
    });
  }

  /** Never rejects. */
  async record(entries: ActivityEntry[]): Promise<void> {
    const writes: (Promise<void> | undefined)[] = [];
    for (const entry of entries) {
      const { user, action, namespace, controlPlane, request } = entry;
      log.info('activity', { user, action, namespace, controlPlane, request });
      writes.push(this.writer?.append(await this.uidOf(namespace).catch(() => undefined), entry));
    }
    await Promise.all(writes);
  }

  /** Newest first: one namespace's whole record, or without a namespace the latest of all that the user may see. */
  async list(caller: Caller, query: ActivityQuery = {}): Promise<ActivityEntry[]> {
    const { namespace, controlPlane, limit = DEFAULT_LIMIT } = query;
    const candidates = namespace ? await this.stored(caller, namespace) : await this.latest(caller);
    const shown: ActivityEntry[] = [];
    for (const entry of candidates) {
      if (shown.length === limit) break;
      if (controlPlane && entry.controlPlane !== controlPlane) continue;
      if (!entry.restricted || (await caller.can(permission('list', ROLE_BINDINGS, { namespace: entry.namespace }))))
        shown.push(entry);
    }
    return shown;
  }

  /** Removes the records of namespaces that are long gone. */
  async sweep(): Promise<void> {
    if (!this.source.watches.guardsAreCurrent) return;
    const uids = [undefined, ...[...this.source.fleet.namespaces.values()].map(({ metadata }) => metadata.uid)];
    const living = new Set(uids.map((uid) => activityRef(uid).name));
    for (const { metadata, entries } of [...this.recent.values()]) {
      if (!living.has(metadata.name) && Date.now() - Date.parse(entries?.[0]?.at ?? '') > KEPT_AFTER_NAMESPACE_MS)
        await this.client.delete(CONFIG_MAPS, metadata).catch(ignoring(409));
    }
  }

  private async stored(caller: Caller, namespace: string): Promise<ActivityEntry[]> {
    await caller.require(permission('list', CONTROL_PLANES, { namespace }));
    // Not from the cache, which could still have the UID of an earlier namespace of this name.
    const uid = (await this.client.get(NAMESPACES, { name: namespace }))?.metadata.uid;
    const record = uid ? await this.client.get(CONFIG_MAPS, activityRef(uid)) : undefined;
    return (record && readActivity(record)) ?? [];
  }

  private async latest(caller: Caller): Promise<Iterable<ActivityEntry>> {
    const records = (await caller.isPlatformAdmin()) ? [...this.recent.values()] : await this.visibleRecords(caller);
    return newestFirst(records.map(({ entries = [] }) => entries));
  }

  private async visibleRecords(caller: Caller): Promise<Recent[]> {
    const { namespaces } = this.source.fleet;
    const visibility = await caller.visibility();
    const visible =
      visibility === 'all'
        ? [...namespaces.values()]
        : [...visibility].flatMap((name) => namespaces.get({ name }) ?? []);
    return visible.flatMap(({ metadata }) => this.recent.get(activityRef(metadata.uid ?? '')) ?? []);
  }

  private async uidOf(name: string | undefined): Promise<string | undefined> {
    if (!name) return undefined;
    const cached = this.source.fleet.namespaces.get({ name });
    // One that is going may already have been replaced.
    const current = cached && !cached.metadata.deletionTimestamp ? cached : await this.client.get(NAMESPACES, { name });
    return current?.metadata.uid;
  }
}
