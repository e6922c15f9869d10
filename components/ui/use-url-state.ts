import { useParams, useSearchParams } from 'next/navigation';
import { useMemo, useSyncExternalStore } from 'react';
import type { Ref } from '@/lib/kube/object';
import { NO_NAMESPACE } from '@/lib/paths';

export type UrlState<Key extends string> = Partial<Record<Key, string>>;

const PAUSE_MS = 400;

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener('popstate', listener);
  return () => {
    listeners.delete(listener);
    removeEventListener('popstate', listener);
  };
}

/** A URL that is in effect and not yet in the address bar. */
let typed: { url: URL; timer: number } | undefined;

const currentUrl = (): Pick<URL, 'href' | 'search'> =>
  typed?.url.pathname === location.pathname ? typed.url : location;

function forgetTyped(): void {
  clearTimeout(typed?.timer);
  typed = undefined;
}

function writeUrl(href = currentUrl().href): void {
  forgetTyped();
  // Given its own state back, Next.js's router lets the change pass. Otherwise it renders the whole app at every key.
  if (href !== location.href) history.replaceState(history.state, '', href);
}

const writeTyped = (): void => writeUrl();

/**
 * Returns the whole of the new state. What `isTyped` reaches the address bar at a pause, or when its field is left:
 * a new address keeps the browser busy for as long as a list takes to arrive, and Safari limits how often it may change.
 */
export function setUrlState(changes: UrlState<string>, { isTyped = false } = {}): UrlState<string> {
  const url = new URL(currentUrl().href);
  for (const [key, value] of Object.entries(changes)) {
    if (value) url.searchParams.set(key, value);
    else url.searchParams.delete(key);
  }
  if (isTyped) {
    forgetTyped();
    typed = { url, timer: window.setTimeout(writeTyped, PAUSE_MS) };
    addEventListener('focusout', writeTyped, { once: true });
    addEventListener('popstate', forgetTyped, { once: true, capture: true });
  } else writeUrl(url.href);
  listeners.forEach((listener) => listener());
  return Object.fromEntries(url.searchParams);
}

/** State in the query string. It is read from `location`, so use this and not `useSearchParams`, which lags. */
export function useUrlState<Key extends string>(): [UrlState<Key>, (changes: UrlState<Key>) => void] {
  const routed = useSearchParams();
  const search = useSyncExternalStore(
    subscribe,
    () => currentUrl().search.slice(1),
    () => routed.toString(),
  );
  return [useMemo(() => Object.fromEntries(new URLSearchParams(search)) as UrlState<Key>, [search]), setUrlState];
}

/** The object that this page's `[namespace]/[name]` names. */
export function useRouteRef(): Required<Ref> {
  const { namespace, name } = useParams<Required<Ref>>();
  return { namespace: namespace === NO_NAMESPACE ? '' : decodeURIComponent(namespace), name: decodeURIComponent(name) };
}
