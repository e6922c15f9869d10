/** The first `count` items in an order, without sorting those that cannot be among them. Ties keep their order. */
export function firstSorted<Item>(items: Item[], count: number, compare: (a: Item, b: Item) => number): Item[] {
  let best: Item[] = [];
  let worstKept: Item | undefined;
  for (const item of items) {
    if (worstKept !== undefined && compare(item, worstKept) >= 0) continue;
    if (best.push(item) <= 2 * count) continue;
    best = best.sort(compare).slice(0, count);
    worstKept = best.at(-1);
  }
  return best.sort(compare).slice(0, count);
}
