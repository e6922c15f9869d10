import type { KubeObject } from '@/lib/kube/object';
import type { ReadonlyStore } from '@/lib/kube/store';

/** Calls `visit` for each object now in the store, then for both sides of every change, until the signal aborts. */
export function observe<T extends KubeObject>(
  store: ReadonlyStore<T>,
  signal: AbortSignal,
  visit: (object: T) => void,
): void {
  for (const object of store.values()) visit(object);
  store.subscribe((next, previous) => {
    if (previous) visit(previous);
    if (next) visit(next);
  }, signal);
}
