import { isMap } from './json';

/* Ways to make what users wrote fit into a record. Sizes are bytes of JSON, in which one character can take six. */

const encoder = new TextEncoder();
export const byteLength = (text: string): number => encoder.encode(text).length;
export const jsonBytes = (value: unknown): number => byteLength(JSON.stringify(value));

const MAX_TEXT_BYTES = 400;

/** Cuts every long text in a value, and ends it with an ellipsis. */
export function cutTexts<T>(value: T): T {
  if (Array.isArray(value)) return value.map(cutTexts) as T;
  if (isMap(value)) return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, cutTexts(each)])) as T;
  if (typeof value !== 'string' || jsonBytes(value.slice(0, MAX_TEXT_BYTES)) <= MAX_TEXT_BYTES) return value;
  const characters = [...value.slice(0, MAX_TEXT_BYTES)];
  const cutAt = (length: number): string => `${characters.slice(0, length).join('')}…`;
  let length = 0;
  for (let step = 256; step >= 1; step /= 2) if (jsonBytes(cutAt(length + step)) <= MAX_TEXT_BYTES) length += step;
  return cutAt(length) as T;
}

/**
 * Drops the oldest items of whoever has the most, so that a busy pipeline cannot push out what a person did. The cap
 * is a number of items, or with `sizeOf` the sum of their sizes.
 */
export function capFairly<T extends { user: string }>(
  newestFirst: T[],
  cap: number,
  sizeOf: (item: T) => number = () => 1,
): T[] {
  const used = new Map<string, number>();
  const ranked = newestFirst.map((item) => {
    const size = sizeOf(item);
    const rank = (used.get(item.user) ?? 0) + size;
    used.set(item.user, rank);
    return { item, size, rank };
  });
  let room = cap;
  const kept = new Set(ranked.toSorted((a, b) => a.rank - b.rank).filter(({ size }) => (room -= size) >= 0));
  return ranked.filter((each) => kept.has(each)).map(({ item }) => item);
}
