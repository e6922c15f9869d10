import type { KubeObject } from '@/lib/kube/object';
import type { ReadonlyStore } from '@/lib/kube/store';
import { sleep } from '../process/timing';

const PATIENCE_MS = 2_000;

/**
 * Resolves once the cache holds a write, so that the writer's next request finds it. A watch
 * that lags only ends the wait: the write has happened either way.
 */
export async function seenIn<T extends KubeObject>(
  store: ReadonlyStore<T>,
  { metadata }: T,
  { deleted = false } = {},
): Promise<void> {
  const isSeen = (): boolean => {
    const cached = store.get(metadata)?.metadata;
    if (deleted) return cached?.uid !== metadata.uid || cached?.deletionTimestamp !== undefined;
    return Number(cached?.resourceVersion) >= Number(metadata.resourceVersion);
  };
  await untilCached(store, isSeen);
}

/** Resolves once the condition holds, or after a moment. */
export async function untilCached<T extends KubeObject>(store: ReadonlyStore<T>, holds: () => boolean): Promise<void> {
  if (holds()) return;
  const waiting = new AbortController();
  store.subscribe(() => holds() && waiting.abort(), waiting.signal);
  await sleep(PATIENCE_MS, waiting.signal);
  waiting.abort();
}
