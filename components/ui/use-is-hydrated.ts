import { useSyncExternalStore } from 'react';

const subscribe = (): (() => void) => () => undefined;

/** False in the server's HTML, and in the browser's first render of it. */
export function useIsHydrated(): boolean {
  return useSyncExternalStore(
    subscribe,
    () => true,
    () => false,
  );
}
