/** Items filed under keys. A shelf is sorted when it is read, and only if it has changed since the last time. */
export class Shelves<Item> {
  private readonly shelves = new Map<string, { items: Set<Item>; sorted?: Item[] }>();

  constructor(private readonly compare: (a: Item, b: Item) => number) {}

  add(key: string, item: Item): void {
    const items = this.shelves.get(key)?.items ?? new Set<Item>();
    this.shelves.set(key, { items: items.add(item) });
  }

  delete(key: string, item: Item): void {
    const items = this.shelves.get(key)?.items;
    if (!items?.delete(item)) return;
    if (items.size === 0) this.shelves.delete(key);
    else this.shelves.set(key, { items });
  }

  keys(): string[] {
    return [...this.shelves.keys()];
  }

  unsorted(key: string): Iterable<Item> {
    return this.shelves.get(key)?.items ?? [];
  }

  sorted(key: string): readonly Item[] {
    const shelf = this.shelves.get(key);
    if (!shelf) return [];
    if (!shelf.sorted) {
      shelf.sorted = [...shelf.items].sort(this.compare);
      // Keeping this order leaves the next sort with one long run and a few newcomers, which takes linear time.
      shelf.items = new Set(shelf.sorted);
    }
    return shelf.sorted;
  }
}
