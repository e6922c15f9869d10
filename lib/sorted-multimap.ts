/** Items filed under keys. A bucket is sorted when it is read, and only if it has changed since the last time. */
export class SortedMultimap<Item> {
  private readonly buckets = new Map<string, { items: Set<Item>; sorted?: Item[] }>();

  constructor(private readonly compare: (a: Item, b: Item) => number) {}

  add(key: string, item: Item): void {
    const items = this.buckets.get(key)?.items ?? new Set<Item>();
    this.buckets.set(key, { items: items.add(item) });
  }

  delete(key: string, item: Item): void {
    const items = this.buckets.get(key)?.items;
    if (!items?.delete(item)) return;
    if (items.size === 0) this.buckets.delete(key);
    else this.buckets.set(key, { items });
  }

  keys(): string[] {
    return [...this.buckets.keys()];
  }

  unsorted(key: string): Iterable<Item> {
    return this.buckets.get(key)?.items ?? [];
  }

  sorted(key: string): readonly Item[] {
    const bucket = this.buckets.get(key);
    if (!bucket) return [];
    if (!bucket.sorted) {
      bucket.sorted = [...bucket.items].sort(this.compare);
      // Keeping this order leaves the next sort with one long run and a few newcomers, which takes linear time.
      bucket.items = new Set(bucket.sorted);
    }
    return bucket.sorted;
  }
}
