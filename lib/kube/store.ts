import { keyOf, type KubeObject, type Ref } from './object';

/** `next` is undefined for a deletion, `previous` for an addition. */
export type Listener<T> = (next: T | undefined, previous: T | undefined) => void;

/** Objects of one kind by namespace and name. Listeners run synchronously, so what they derive never lags. */
export class Store<T extends KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly listeners = new Set<Listener<T>>();
  private byNamespace?: Index<T>;

  /** Where `get` looks for what this store lacks. Nothing else does. */
  under?: ReadonlyStore<T>;

  get size(): number {
    return this.objects.size;
  }

  get(ref: Ref): T | undefined {
    return this.objects.get(keyOf(ref)) ?? this.under?.get(ref);
  }

  values(): IterableIterator<T> {
    return this.objects.values();
  }

  /** The index is built at first need, so a store that is never asked pays nothing for it. */
  inNamespace(namespace: string): T[] {
    return (this.byNamespace ??= new Index(this, ({ metadata }) => metadata.namespace)).get(namespace);
  }

  set(object: T): void {
    const key = keyOf(object.metadata);
    const previous = this.objects.get(key);
    this.objects.set(key, object);
    this.notify(object, previous);
  }

  delete(ref: Ref): void {
    const previous = this.get(ref);
    if (this.objects.delete(keyOf(ref))) this.notify(undefined, previous);
  }

  /** Makes the store equal to a fresh list, telling listeners only of what differs. */
  replace(objects: T[]): void {
    const kept = new Set(objects.map((object) => keyOf(object.metadata)));
    for (const [key, object] of this.objects) if (!kept.has(key)) this.delete(object.metadata);
    for (const object of objects) {
      const known = this.get(object.metadata)?.metadata.resourceVersion;
      if (known === undefined || known !== object.metadata.resourceVersion) this.set(object);
    }
  }

  subscribe(listener: Listener<T>): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private notify(next: T | undefined, previous: T | undefined): void {
    for (const listener of this.listeners) listener(next, previous);
  }
}

export type ReadonlyStore<T extends KubeObject> = Pick<
  Store<T>,
  'size' | 'get' | 'values' | 'inNamespace' | 'subscribe'
>;

type IndexKeys = string | undefined | readonly (string | undefined)[];

/** A store's objects grouped by derived keys. Call `rebuild` when anything else that `keysOf` reads changes. */
export class Index<T extends KubeObject> {
  /** Most keys have one object, and a Set for each would cost more than the objects do. */
  private readonly groups = new Map<string, T | Set<T>>();

  constructor(
    private readonly store: ReadonlyStore<T>,
    private readonly keysOf: (object: T) => IndexKeys,
  ) {
    store.subscribe((next, previous) => {
      if (previous) this.remove(previous);
      if (next) this.add(next);
    });
    this.rebuild();
  }

  get(key: string): T[] {
    const group = this.groups.get(key);
    return group instanceof Set ? [...group] : group ? [group] : [];
  }

  count(key: string): number {
    const group = this.groups.get(key);
    return group instanceof Set ? group.size : group ? 1 : 0;
  }

  keys(): IterableIterator<string> {
    return this.groups.keys();
  }

  rebuild(): void {
    this.groups.clear();
    for (const object of this.store.values()) this.add(object);
  }

  private add(object: T): void {
    for (const key of this.keysFor(object)) {
      const group = this.groups.get(key);
      if (group instanceof Set) group.add(object);
      else this.groups.set(key, group && group !== object ? new Set([group, object]) : object);
    }
  }

  private remove(object: T): void {
    for (const key of this.keysFor(object)) {
      const group = this.groups.get(key);
      if (group instanceof Set ? group.delete(object) && group.size === 0 : group === object) this.groups.delete(key);
    }
  }

  private keysFor(object: T): readonly string[] {
    const keys = this.keysOf(object) ?? [];
    return typeof keys === 'string' ? [keys] : keys.filter((key) => key !== undefined);
  }
}
