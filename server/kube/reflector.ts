import { messageOf } from '@/lib/errors';
import type { KubeObject } from '@/lib/kube/object';
import { qualifiedName, type Resource } from '@/lib/kube/resources';
import { shareWith } from '@/lib/kube/share';
import type { Store } from '@/lib/kube/store';
import { Listeners } from '@/lib/listeners';
import type { Scope } from '@/lib/schemas/scope';
import { log } from '../process/log';
import { backoff, sleep } from '../process/timing';
import type { KubeClient, Selection } from './client';
import { isKubeError } from './errors';

/** In `stale` and `forbidden` the store keeps what it last knew. In `absent` it is empty. */
export type WatchState = 'starting' | 'live' | 'stale' | 'absent' | 'forbidden';

export type Lister<T> = (options: {
  signal: AbortSignal;
  pageSize: number;
  each(object: T): T;
}) => Promise<{ items: T[]; resourceVersion: string }>;

/**
 * Most of a page is thrown away once it is parsed. A small page is gone by the next minor collection, while a large one
 * is copied into the old generation first, and leaves the process larger for good.
 */
const PAGE_SIZE = 500;
const MAX_BACKOFF_MS = 5_000;
const ABSENT_POLL_MS = 2_000;
/** A watch that ends sooner than this counts as a failure, so that one that always does cannot spin. */
const HEALTHY_WATCH_MS = 1_000;

/**
 * Keeps a store equal to the cluster, through restarts, expired watches and a CRD's removal or change of scope.
 * The client library's informer is not used, because it does not list in pages.
 */
export class Reflector<T extends KubeObject = KubeObject> {
  state: WatchState = 'starting';
  scope: Scope | undefined;
  /** It has been anything but `starting` and `stale`, so its store is not empty merely because no answer has come. */
  hasAnswered = false;
  readonly stateChanges = new Listeners();
  private resourceVersion: string | undefined;
  private failures = 0;
  private latest: T | undefined;

  constructor(
    private readonly client: KubeClient,
    readonly resource: Resource<T>,
    private readonly store: Store<T>,
    readonly selection: Selection = {},
    private readonly keep: (object: T) => T = trim,
    private readonly list: Lister<T> = (options) => client.list(resource, selection, options),
  ) {}

  /** The store can be believed. */
  get isCurrent(): boolean {
    return this.state === 'live' || this.state === 'absent';
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const pause = await this.cycle(signal).catch((error: unknown) => (signal.aborted ? 0 : this.recover(error)));
      if (pause > 0) await sleep(pause, signal);
    }
  }

  private async cycle(signal: AbortSignal): Promise<number> {
    // Asked before every watch: one resumed after a CRD was swapped would carry on without a sign.
    const scope = await this.client.scopeOf(this.resource);
    if (!scope) return this.vanish();
    if (scope !== this.scope || !this.resourceVersion) await this.relist(scope, signal);

    const started = Date.now();
    await this.client.watch(this.resource, this.selection, {
      resourceVersion: this.resourceVersion ?? '',
      signal,
      onOpen: () => this.enter('live'),
      onEvent: ({ type, object }) => {
        this.resourceVersion = object.metadata.resourceVersion;
        // A deletion carries the object's last state, which may be news to listeners.
        if (type !== 'BOOKMARK') this.store.set(this.compact(object));
        if (type === 'DELETED') this.store.delete(object.metadata);
      },
    });
    if (Date.now() - started < HEALTHY_WATCH_MS) return backoff(this.failures++, MAX_BACKOFF_MS);
    this.failures = 0;
    return 0;
  }

  private async relist(scope: Scope, signal: AbortSignal): Promise<void> {
    if (this.state === 'live') this.enter('stale');
    // Nobody believes the store before its first answer, so it can be indexed while the next page is on its way.
    const isFirst = !this.hasAnswered;
    const each = (object: T): T => {
      const kept = this.compact(object);
      if (isFirst) this.store.set(kept);
      return kept;
    };
    const { items, resourceVersion } = await this.list({ signal, each, pageSize: PAGE_SIZE });
    this.scope = scope;
    this.resourceVersion = resourceVersion;
    // A first list is in the store already, unless an earlier try has left more there.
    if (!isFirst || this.store.size !== items.length) this.store.replace(items);
  }

  /** An object is mostly like its last version, or else like its neighbour. A relist then takes no room of its own. */
  private compact(object: T): T {
    return (this.latest = shareWith(this.keep(object), this.store.get(object.metadata) ?? this.latest));
  }

  private async vanish(): Promise<number> {
    // An API server that is still starting denies CRDs that it has.
    if (this.state !== 'absent' && !(await this.client.isReady())) throw new Error('The API server is not ready.');
    this.scope = this.resourceVersion = undefined;
    this.enter('absent');
    this.store.replace([]);
    // Kinds that are absent all ask at the same moment, and so share a request.
    return ABSENT_POLL_MS - (Date.now() % ABSENT_POLL_MS);
  }

  private recover(error: unknown): number {
    // Only a broken connection leaves the resourceVersion good: after a restore it may even lie in the future.
    if (!isKubeError(error, 0, 429)) this.resourceVersion = undefined;
    const state = isKubeError(error, 403) ? 'forbidden' : 'stale';
    if (this.state === 'live' && !isKubeError(error, 404, 410)) {
      log.warn('watch interrupted', { resource: qualifiedName(this.resource), cause: messageOf(error) });
    }
    this.enter(state);
    return (isKubeError(error) && error.retryAfterMs) || backoff(this.failures++, MAX_BACKOFF_MS);
  }

  private enter(state: WatchState): void {
    if (state === this.state) return;
    this.state = state;
    this.hasAnswered ||= state !== 'stale';
    this.stateChanges.emit();
  }
}

function trim<T extends KubeObject>(object: T): T {
  object.metadata.managedFields = undefined;
  return object;
}
