import { AppError } from '@/lib/errors';
import type { KubeObject } from '@/lib/kube/object';
import { qualifiedName, type Resource } from '@/lib/kube/resources';
import type { Store } from '@/lib/kube/store';
import type { KubeClient, Selection } from '../kube/client';
import { Reflector, type WatchState } from '../kube/reflector';

export interface WatchOptions<T> extends Selection {
  /** What is off without this watch, as the subject of a sentence. */
  feature: string;
  /** The guards would be wrong without it, so nothing is written unless it is current. */
  guards?: boolean;
  /** Reduces each object to what is to be kept of it. */
  keep?: (object: T) => T;
}

/** Every watch that the process holds, however many users there are, and their health. */
export class Watches {
  private readonly entries: { reflector: Reflector; feature: string; guards: boolean }[] = [];
  private readonly listeners = new Set<() => void>();

  constructor(private readonly client: KubeClient) {}

  add<T extends KubeObject>(
    resource: Resource<T>,
    store: Store<T>,
    { feature, guards = false, keep, ...selection }: WatchOptions<T>,
  ): Reflector<T> {
    const reflector = new Reflector(
      this.client,
      resource,
      store,
      selection,
      () => this.listeners.forEach((listener) => listener()),
      keep,
    );
    this.entries.push({ reflector: reflector as unknown as Reflector, feature, guards });
    return reflector;
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.entries.map(({ reflector }) => reflector.run(signal)));
  }

  onStateChange(listener: () => void): void {
    this.listeners.add(listener);
  }

  stateOf(resource: Resource): WatchState | undefined {
    // By name, since a route's bundle has its own copy of each resource.
    const name = qualifiedName(resource);
    return this.entries.find(({ reflector }) => qualifiedName(reflector.resource) === name)?.reflector.state;
  }

  /** The fleet has loaded once, and every other watch has at least been tried. */
  get hasStarted(): boolean {
    return this.entries.every(({ reflector, guards }) =>
      guards ? reflector.hasAnswered : reflector.state !== 'starting',
    );
  }

  get isStale(): boolean {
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
    const cause =
      behind.state === 'forbidden' ? `${missingPermission(behind)}.` : 'its data is stale. Try again in a moment.';
    return new AppError('Unavailable', `Planedeck cannot check this safely: ${cause}`);
  }

  limitations(): string[] {
    return this.entries
      .filter(({ reflector }) => reflector.state === 'forbidden')
      .map(({ reflector, feature }) => `${feature} is off: ${missingPermission(reflector)}.`);
  }
}

function missingPermission({ resource, selection: { namespace } }: Reflector): string {
  return `Planedeck's own identity may not list and watch ${qualifiedName(resource)}${namespace ? ` in ${namespace}` : ''}`;
}
