import { LRUCache } from 'lru-cache';
import { writeEvents } from '@/lib/activity/changes';
import type { ActivityEntry } from '@/lib/activity/record';
import type { AdmissionRequest } from '@/lib/admission/review';
import { FIELD_MANAGER, keyOf, type KubeObject } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import type { ReadonlyStore } from '@/lib/kube/store';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import type { ActivityHistory } from '../activity/history';
import { Actors } from '../cluster/actor';
import type { Manager } from '../cluster/manager';
import { sleep } from '../process/timing';

/** The API server gives up on a request after a minute. */
const EXPECTED_FOR_MS = 60_000;
const MOST_EXPECTED_BYTES = 20_000_000;
/** By then a write through Planedeck has stated its own entry. */
const ECHO_WAIT_MS = 2_000;
const CLOCK_SKEW_MS = 1_000;
const OUTSIDE = ', outside Planedeck';

/** Puts what the webhook admits in the activity, once the cache shows that it was not refused later on. */
export class AdmittedWrites {
  private readonly expected = new LRUCache<string, { request: AdmissionRequest; at: string }>({
    ttl: EXPECTED_FOR_MS,
    maxSize: MOST_EXPECTED_BYTES,
    sizeCalculation: (value) => JSON.stringify(value).length,
  });

  constructor(
    private readonly manager: Manager,
    private readonly actors: Actors,
    private readonly activity: ActivityHistory,
  ) {
    const { fleet } = manager;
    this.follow(CONTROL_PLANES, fleet.controlPlanes);
    this.follow(ENDPOINTS, fleet.endpoints);
    this.follow(REGISTRATIONS, fleet.registrations);
    this.follow(CLASSES, fleet.classes);
    this.follow(BLUEPRINTS, fleet.blueprints);
    this.follow(CLUSTER_BLUEPRINTS, fleet.clusterBlueprints);
  }

  expect(request: AdmissionRequest): void {
    const { metadata } = (request.oldObject ?? request.object) as unknown as KubeObject;
    if (metadata.namespace === STATE_NAMESPACE) return;
    const version = request.operation === 'UPDATE' ? metadata.resourceVersion : request.operation;
    this.expected.set(`${request.kind.kind} ${metadata.uid} ${version}`, { request, at: new Date().toISOString() });
  }

  private follow<T extends KubeObject>(resource: Resource<T>, store: ReadonlyStore<T>): void {
    store.subscribe((next, previous) => {
      if (this.expected.size === 0) return;
      const isNew = next && next.metadata.uid !== previous?.metadata.uid;
      if (isNew) this.confirm(resource, next, 'CREATE');
      if (previous && (!next || isNew || next.metadata.deletionTimestamp)) this.confirm(resource, previous, 'DELETE');
      if (previous && next && !isNew) this.confirm(resource, previous, previous.metadata.resourceVersion, next);
    });
  }

  private confirm(resource: Resource, { metadata }: KubeObject, version = '', result?: KubeObject): void {
    const key = `${resource.kind} ${metadata.uid} ${version}`;
    const { request, at } = this.expected.get(key) ?? {};
    if (!request || !at) return;
    this.expected.delete(key);
    const [before, after] = [request.oldObject, request.object].map(
      (each) => (each ?? undefined) as KubeObject | undefined,
    );
    // Another write came first, and this one is admitted afresh if it is tried again.
    if (result && writeEvents(resource, after, result).length > 0) return;
    const who = {
      at,
      user: request.userInfo.username,
      request: `${request.operation} ${resource.kind} ${keyOf(metadata)}${OUTSIDE}`,
    };
    const entries = writeEvents(resource, before, after).map((event) => ({ ...who, ...event }));
    void this.record(
      entries,
      request.options?.fieldManager === FIELD_MANAGER || Boolean(request.options?.preconditions),
    );
  }

  /** A tenant's write through Planedeck passes the webhook too. Anyone can look like one, so the activity is what tells. */
  private async record([entry]: ActivityEntry[], mayBeEcho: boolean): Promise<void> {
    const { manager } = this;
    if (!entry) return;
    if (mayBeEcho) {
      await sleep(ECHO_WAIT_MS, manager.signal);
      const since = new Date(Date.parse(entry.at) - CLOCK_SKEW_MS).toISOString();
      const isOwn = (each: ActivityEntry): boolean =>
        each.controlPlane === entry.controlPlane && !each.gap && !each.request.endsWith(OUTSIDE);
      if (await this.activity.hasEntry(entry.namespace, since, isOwn).catch(() => false)) return;
    }
    await this.actors.activity.record([entry]);
  }
}
