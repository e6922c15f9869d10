import { isMap } from '../json';

/** What a JSON merge patch (RFC 7386) makes of a value. As in Kubernetes, an empty map is not added. */
export function mergePatched<T>(target: T, patch: unknown): T {
  if (!isMap(patch)) return patch as T;
  const merged = new Map(Object.entries(isMap(target) ? target : {}));
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) merged.delete(key);
    else if (change !== undefined && !(isMap(change) && Object.keys(change).length === 0))
      merged.set(key, mergePatched(merged.get(key), change));
  }
  return Object.fromEntries(merged) as T;
}
