import { useParams, useSearchParams } from 'next/navigation';
import { useMemo, useSyncExternalStore } from 'react';
import type { Ref } from '@/lib/kube/object';
import { NO_NAMESPACE } from '@/lib/paths';

export type UrlState<Key extends string> = Partial<Record<Key, string>>;

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener('popstate', listener);
  return () => {
    listeners.delete(listener);
    removeEventListener('popstate', listener);
  };
}

/** Returns the whole of the new state. */
export function setUrlState(changes: UrlState<string>): UrlState<string> {
  const url = new URL(location.href);
  for (const [key, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(key, value);
    else url.searchParams.delete(key);
  }
  // Given its own state back, Next.js's router lets the change pass. Otherwise it renders the whole app at every key.
  history.replaceState(history.state, '', url);
  listeners.forEach((listener) => listener());
  return Object.fromEntries(url.searchParams);
}

/** State in the query string. It is read from `location`, so use this and not `useSearchParams`, which lags. */
export function useUrlState<Key extends string>(): [UrlState<Key>, (changes: UrlState<Key>) => void] {
  const routed = useSearchParams();
  const search = useSyncExternalStore(
    subscribe,
    () => location.search.slice(1),
    () => routed.toString(),
  );
  return [useMemo(() => Object.fromEntries(new URLSearchParams(search)) as UrlState<Key>, [search]), setUrlState];
}

/** The object that this page's `[namespace]/[name]` names. */
export function useRouteRef(): Required<Ref> {
  const { namespace, name } = useParams<Required<Ref>>();
  return { namespace: namespace === NO_NAMESPACE ? '' : decodeURIComponent(namespace), name: decodeURIComponent(name) };
}
