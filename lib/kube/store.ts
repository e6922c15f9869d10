import { Listeners } from '../listeners';
import { keyOf, type KubeObject, type Ref } from './object';

/** `next` is undefined for a deletion, `previous` for an addition. */
export type Listener<T> = (next: T | undefined, previous: T | undefined) => void;

/** Objects of one kind by namespace and name. Listeners run synchronously, so what they derive never lags. */
export class Store<T extends KubeObject> {
  private readonly objects = new Map<string, T>();
  private readonly listeners = new Listeners<Parameters<Listener<T>>>();
  private byNamespace?: Index<T>;

  /** Makes this an overlay: it shows what is in that store too, and keeps every write to itself. */
  under?: ReadonlyStore<T>;
  private readonly hidden = new Set<string>();

  get size(): number {
    return this.under ? [...this.values()].length : this.objects.size;
  }

  get(ref: Ref): T | undefined {
    // Many stores are empty and are asked about every control plane, and building the key is most of a lookup's cost.
    if (!this.under && this.objects.size === 0) return undefined;
    const key = keyOf(ref);
    return this.under && !this.hidden.has(key) ? this.under.get(ref) : this.objects.get(key);
  }

  values(): IterableIterator<T> {
    if (!this.under) return this.objects.values();
    const showing = [...this.under.values()].filter(({ metadata }) => !this.hidden.has(keyOf(metadata)));
    return [...this.objects.values(), ...showing].values();
  }

  /** The index is built at first need, so a store that is never asked pays nothing for it. */
  inNamespace(namespace: string): T[] {
    return (this.byNamespace ??= new Index(this, ({ metadata }) => metadata.namespace)).get(namespace);
  }

  set(object: T): void {
    this.write(object.metadata, object);
  }

  delete(ref: Ref): void {
    if (this.get(ref)) this.write(ref, undefined);
  }

  /** Makes the store equal to a fresh list, telling listeners only of what differs. */
  replace(objects: T[]): void {
    const kept = new Set(objects.map((object) => keyOf(object.metadata)));
    for (const { metadata } of this.values()) if (!kept.has(keyOf(metadata))) this.delete(metadata);
    for (const object of objects) {
      const known = this.get(object.metadata)?.metadata.resourceVersion;
      if (known === undefined || known !== object.metadata.resourceVersion) this.set(object);
    }
  }

  subscribe(listener: Listener<T>, until?: AbortSignal): void {
    this.listeners.add(listener, until);
  }

  private write(ref: Ref, next: T | undefined): void {
    const key = keyOf(ref);
    const previous = this.under ? this.get(ref) : this.objects.get(key);
    if (this.under) this.hidden.add(key);
    if (next) this.objects.set(key, next);
    else this.objects.delete(key);
    this.listeners.emit(next, previous);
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

  /** For an overlay: the same index of the store beneath, which saves indexing that store's objects again. */
  under?: Index<T>;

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
    const own = group instanceof Set ? [...group] : group ? [group] : [];
    if (!this.under) return own;
    return [...new Set([...own, ...this.under.get(key).filter((each) => this.store.get(each.metadata) === each)])];
  }

  count(key: string): number {
    if (this.under) return this.get(key).length;
    const group = this.groups.get(key);
    return group instanceof Set ? group.size : group ? 1 : 0;
  }

  keys(): IterableIterator<string> {
    return this.under ? this.rebuild().keys() : this.groups.keys();
  }

  rebuild(): this {
    // The index beneath still has the old keys.
    this.under = undefined;
    this.groups.clear();
    for (const object of this.store.values()) this.add(object);
    return this;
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
