import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { AppError } from '@/lib/errors';
import type { ConfigMap } from '@/lib/kube/core';
import { parseSelector } from '@/lib/kube/labels';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES, qualifiedName, resourcePath, type Resource } from '@/lib/kube/resources';
import type { Store } from '@/lib/kube/store';
import { Listeners } from '@/lib/listeners';
import { RECORD_LABEL, recordSelector, STATE_NAMESPACE } from '@/lib/state';
import type { KubeClient, Selection } from '../kube/client';
import { isOutage } from '../kube/errors';
import { Reflector, type Lister, type WatchState } from '../kube/reflector';
import { childOf, sleep } from '../process/timing';

const PULSE_EVERY_MS = 3_000;
const PULSE_PATIENCE_MS = 5_000;

export interface WatchOptions<T> extends Selection {
  /** What is off without this watch, as the subject of a sentence. */
  feature: string;
  /** The guards would be wrong without it, so nothing is written unless it is current. */
  guards?: boolean;
  /** Reduces each object to what is to be kept of it. */
  keep?: (object: T) => T;
}

/** Every watch on one cluster, however many users there are, and their health. */
export class Watches {
  private readonly entries: { reflector: Reflector; feature: string; guards: boolean }[] = [];
  readonly stateChanges = new Listeners();
  /** The API server has stopped answering, though its watches are open. */
  isSilent = false;
  /** The cached records that this release cannot read, such as `ConfigMap usage-dev`. */
  readonly unreadableRecords = new Set<string>();

  private readonly recordLists: RecordLists;

  constructor(private readonly client: KubeClient) {
    this.recordLists = new RecordLists(client);
  }

  add<T extends KubeObject>(
    resource: Resource<T>,
    store: Store<T>,
    { feature, guards = false, keep, ...selection }: WatchOptions<T>,
  ): Reflector<T> {
    const isState = resource.plural === CONFIG_MAPS.plural && selection.namespace === STATE_NAMESPACE;
    const kinds =
      isState && !selection.metadataOnly && !selection.fieldSelector ? recordKindsOf(selection.labelSelector) : [];
    const shared: Lister<KubeObject> = (options) => this.recordLists.list(kinds, options);
    const list = kinds.length > 0 ? (shared as unknown as Lister<T>) : undefined;
    const reflector = new Reflector(this.client, resource, store, selection, keep, list);
    reflector.stateChanges.add(() => this.stateChanges.emit());
    this.entries.push({ reflector: reflector as unknown as Reflector, feature, guards });
    return reflector;
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.takePulse(signal), ...this.entries.map(({ reflector }) => reflector.run(signal))]);
  }

  stateOf(resource: Resource): WatchState | undefined {
    return this.entries.find(({ reflector }) => reflector.resource === resource)?.reflector.state;
  }

  /** The fleet has loaded once, and every other watch has at least been tried. */
  get hasStarted(): boolean {
    return this.entries.every(({ reflector, guards }) =>
      guards ? reflector.hasAnswered : reflector.state !== 'starting',
    );
  }

  /** Resolves as soon as `hasStarted` is true, or the signal aborts. */
  async untilStarted(signal: AbortSignal): Promise<void> {
    if (this.hasStarted || signal.aborted) return;
    const waiting = childOf(signal);
    this.stateChanges.add(() => this.hasStarted && waiting.abort(), waiting.signal);
    await once(waiting.signal, 'abort');
  }

  get isStale(): boolean {
    if (this.isSilent) return true;
    // A watch that was never allowed has nothing to be out of date.
    return this.entries.some(
      ({ reflector: { state, scope } }) =>
        state === 'stale' || state === 'starting' || (state === 'forbidden' && scope !== undefined),
    );
  }

  get guardsAreCurrent(): boolean {
    return this.entries.every(({ reflector, guards }) => !guards || reflector.isCurrent);
  }

  /** Why the guards cannot be trusted just now, if they cannot. */
  guardsRefusal(): AppError | undefined {
    const behind = this.entries.find(({ reflector, guards }) => guards && !reflector.isCurrent)?.reflector;
    if (!behind) return undefined;
    return behind.state === 'forbidden' ? cannotCheck(`${missingPermission(behind)}.`) : cannotCheck();
  }

  limitations(): string[] {
    return this.entries
      .filter(({ reflector }) => reflector.state === 'forbidden')
      .map(({ reflector, feature }) => `${feature} is off: ${missingPermission(reflector)}.`);
  }

  /** When the API server hangs or loses etcd, its watches stay open and say nothing. Only a read can tell. */
  private async takePulse(signal: AbortSignal): Promise<void> {
    const path = resourcePath(NAMESPACES, { name: STATE_NAMESPACE });
    while (!signal.aborted) {
      await sleep(PULSE_EVERY_MS, signal);
      const isSilent = await this.client.request({ method: 'GET', path, timeoutMs: PULSE_PATIENCE_MS, signal }).then(
        () => false,
        (error: unknown) => isOutage(error) && error.status !== 429,
      );
      if (isSilent === this.isSilent || signal.aborted) continue;
      this.isSilent = isSilent;
      this.stateChanges.emit();
    }
  }
}

export function cannotCheck(cause = 'its data is stale. Try again in a moment.'): AppError {
  return new AppError('Unavailable', `Planedeck cannot check this safely: ${cause}`);
}

export function missingPermission({
  resource,
  selection: { namespace },
}: Pick<Reflector, 'resource' | 'selection'>): string {
  return `Planedeck's own identity may not list and watch ${qualifiedName(resource)}${namespace ? ` in ${namespace}` : ''}`;
}

interface ListRequest {
  kinds: string[];
  each(record: ConfigMap): ConfigMap;
  items: ConfigMap[];
  failure?: unknown;
}

/** The kinds of record that a selector asks for, or none if it is not one from `recordSelector`. */
function recordKindsOf(labelSelector = ''): string[] {
  const [first, ...others] = parseSelector(labelSelector);
  return first?.key === RECORD_LABEL && first.operator === 'In' && others.length === 0 ? (first.values ?? []) : [];
}

/**
 * To list any kind of record, the API server passes over every claim. So lists that are asked for together, as at
 * start, share one pass. It begins after the last was asked for, so it is as fresh as a list of one's own.
 */
class RecordLists {
  private next: { requests: ListRequest[]; version: Promise<string> } | undefined;

  constructor(private readonly client: KubeClient) {}

  async list(
    kinds: string[],
    { each, ...options }: Parameters<Lister<ConfigMap>>[0],
  ): Promise<{ items: ConfigMap[]; resourceVersion: string }> {
    const request: ListRequest = { kinds, each, items: [] };
    if (!this.next) {
      const requests: ListRequest[] = [];
      this.next = { requests, version: setImmediate().then(() => this.fetch(requests, options)) };
    }
    this.next.requests.push(request);
    const resourceVersion = await this.next.version;
    if (request.failure) throw request.failure;
    return { items: request.items, resourceVersion };
  }

  private async fetch(requests: ListRequest[], options: { signal: AbortSignal; pageSize: number }): Promise<string> {
    this.next = undefined;
    const labelSelector = recordSelector(...requests.flatMap(({ kinds }) => kinds.map((record) => ({ record }))));
    const each = (record: ConfigMap): ConfigMap => {
      for (const request of requests.filter(({ kinds }) =>
        kinds.includes(record.metadata.labels?.[RECORD_LABEL] ?? ''),
      )) {
        try {
          request.items.push(request.each(record));
        } catch (error) {
          request.failure = error;
        }
      }
      // The client's own list is not used, and must not keep every record whole.
      return { metadata: { name: '' } };
    };
    const selection = { namespace: STATE_NAMESPACE, labelSelector };
    return (await this.client.list(CONFIG_MAPS, selection, { ...options, each })).resourceVersion;
  }
}
