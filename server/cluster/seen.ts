import type { KubeObject } from '@/lib/kube/object';
import type { ReadonlyStore } from '@/lib/kube/store';

const PATIENCE_MS = 2_000;

/**
 * Resolves once the cache holds a write, so that the writer's next request finds it. A watch
 * that lags only ends the wait: the write has happened either way.
 */
export function seenIn<T extends KubeObject>(
  store: ReadonlyStore<T>,
  { metadata }: T,
  { deleted = false } = {},
): Promise<void> {
  const isSeen = (): boolean => {
    const cached = store.get(metadata)?.metadata;
    if (deleted) return cached?.uid !== metadata.uid || cached?.deletionTimestamp !== undefined;
    return Number(cached?.resourceVersion) >= Number(metadata.resourceVersion);
  };
  if (isSeen()) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      unsubscribe();
      resolve();
    };
    const timer = setTimeout(finish, PATIENCE_MS);
    const unsubscribe = store.subscribe(() => isSeen() && finish());
  });
}
