class Bucket<Item> {
  sorted?: Item[];

  constructor(public items: Set<Item>) {}
}

/** Items filed under keys. A bucket is sorted when it is read, and only if it has changed since the last time. */
export class SortedMultimap<Item extends object | string> {
  /** Most keys have one item, and a bucket for each would cost more than the items do. */
  private readonly buckets = new Map<string, Item | Bucket<Item>>();

  constructor(private readonly compare: (a: Item, b: Item) => number) {}

  add(key: string, item: Item): void {
    const known = this.buckets.get(key) ?? item;
    if (known instanceof Bucket) this.buckets.set(key, new Bucket(known.items.add(item)));
    else this.buckets.set(key, known === item ? item : new Bucket(new Set([known, item])));
  }

  delete(key: string, item: Item): void {
    const known = this.buckets.get(key);
    if (known instanceof Bucket && known.items.delete(item)) known.sorted = undefined;
    if (known instanceof Bucket ? known.items.size === 0 : known === item) this.buckets.delete(key);
  }

  keys(): string[] {
    return [...this.buckets.keys()];
  }

  unsorted(key: string): Iterable<Item> {
    const known = this.buckets.get(key);
    return known instanceof Bucket ? known.items : this.sorted(key);
  }

  sorted(key: string): readonly Item[] {
    const bucket = this.buckets.get(key);
    if (!(bucket instanceof Bucket)) return bucket === undefined ? [] : [bucket];
    if (!bucket.sorted) {
      bucket.sorted = [...bucket.items].sort(this.compare);
      // Keeping this order leaves the next sort with one long run and a few newcomers, which takes linear time.
      bucket.items = new Set(bucket.sorted);
    }
    return bucket.sorted;
  }
}
