/**
 * The options of an LRUCache that holds at most so many entries, and takes memory only for those that it has. With
 * `max` it would allocate room for all of them at once, which for a large limit is megabytes.
 */
export function atMost(entries: number): { maxSize: number; sizeCalculation(): number } {
  return { maxSize: entries, sizeCalculation: () => 1 };
}
