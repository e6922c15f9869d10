import { useQueryClient, type Query, type QueryClient } from '@tanstack/react-query';
import { useEffect } from 'react';
import { CP } from '@/lib/contract/call';
import { urlOf } from '@/lib/contract/client';
import { outdates, type Notice } from '@/lib/fleet/notices';

const MIN_PAUSE_MS = 100;
const MAX_PAUSE_MS = 1_000;
/** A tab rests this many times as long as its last round took, so that open tabs ease off a busy server. */
const REST = 3;

function concerns(notice: Notice, { queryKey: [, url], observers, meta }: Query, origin?: string): boolean {
  if (meta?.origin !== origin) return false;
  const own = urlOf(`GET ${CP}/{name}`, { params: { name: '', ...notice } });
  const isOwn = `${String(url)}/`.startsWith(`${own}/`);
  // A query that nothing shows is fetched again when something next does.
  return observers.some(({ options }) => outdates(notice, options.meta?.follows ?? 'fleet', isOwn));
}

/** Does what a notice would, after a change whose own notice may not come. */
export function useRefresh(notice: Notice): () => Promise<void> {
  const client = useQueryClient();
  return () => client.invalidateQueries({ predicate: (query) => concerns(notice, query) });
}

/** Fetches again whatever a notice concerns: one round at a time however fast they come, and none in a hidden tab. */
function follow(client: QueryClient, signal: AbortSignal, origin?: string): void {
  let outdated = new Set<Query>();
  let busy = false;

  async function refresh(): Promise<void> {
    if (busy) return;
    busy = true;
    while (outdated.size > 0 && !document.hidden && !signal.aborted) {
      const round = outdated;
      // A request that is under way may have been answered before the change, so it needs another round.
      outdated = new Set([...round].filter(({ state }) => state.fetchStatus === 'fetching'));
      const began = performance.now();
      await client.invalidateQueries({ predicate: (query) => round.has(query) }, { cancelRefetch: false });
      const pause = Math.min(MAX_PAUSE_MS, Math.max(MIN_PAUSE_MS, (performance.now() - began) * REST));
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    busy = false;
  }

  document.addEventListener('visibilitychange', () => void refresh(), { signal });
  listenForNotices(
    (notice) => {
      for (const query of client.getQueryCache().getAll()) if (concerns(notice, query, origin)) outdated.add(query);
      void refresh();
    },
    signal,
    origin,
  );
}

/** Follows this Planedeck, or the linked one at `origin`. Each has its own rounds, so a slow one delays no other. */
export function useLiveQueries(origin?: string): void {
  const client = useQueryClient();
  useEffect(() => {
    const mounted = new AbortController();
    follow(client, mounted.signal, origin);
    return () => mounted.abort();
  }, [client, origin]);
}

const SHARED_AS = 'planedeck-notices';
const RECONNECT_MS = 1_000;
const MAX_LINKED_RECONNECT_MS = 30_000;

/**
 * Delivers the server's notices until the signal aborts. A browser allows six connections to a host, so one tab
 * holds the stream and passes it on to the others. Connecting and losing the connection count as `session` notices.
 */
function listenForNotices(deliver: (notice: Notice) => void, signal: AbortSignal, origin = ''): void {
  // Web Locks need https or localhost. Without them each tab has its own stream.
  if (!('locks' in navigator)) return void stream(deliver, signal, origin);

  const name = SHARED_AS + origin;
  const channel = new BroadcastChannel(name);
  channel.onmessage = ({ data }: MessageEvent<Notice>) => deliver(data);
  signal.addEventListener('abort', () => channel.close());
  const share = (notice: Notice): void => {
    channel.postMessage(notice);
    deliver(notice);
  };
  // A link is followed only once it has answered. A tab that joins another's stream may have missed a change since.
  if (origin)
    void navigator.locks
      .query()
      .then(({ held }) => held?.some((lock) => lock.name === name) && deliver({ topic: 'fleet' }));
  navigator.locks.request(name, { signal }, () => stream(share, signal, origin)).catch(() => undefined);
}

async function stream(deliver: (notice: Notice) => void, signal: AbortSignal, origin: string): Promise<void> {
  let pause = RECONNECT_MS;
  while (!signal.aborted) {
    const source = new EventSource(origin + urlOf('GET /events', {}), { withCredentials: true });
    const began = Date.now();
    const done = new AbortController();
    source.onopen = () => deliver({ topic: 'session' });
    // What a linked Planedeck sends is not trusted, and its lists need only know that something has changed.
    source.onmessage = ({ data }: MessageEvent<string>) =>
      deliver(origin ? { topic: 'fleet' } : (JSON.parse(data) as Notice));
    // EventSource gives up for good on any status but 200, so reconnecting is done here.
    await new Promise((resolve) => {
      source.onerror = resolve;
      signal.addEventListener('abort', resolve, { signal: done.signal });
    });
    done.abort();
    source.close();
    if (signal.aborted) return;
    deliver({ topic: 'session' });
    if (origin) pause = Date.now() - began > pause ? RECONNECT_MS : Math.min(2 * pause, MAX_LINKED_RECONNECT_MS);
    // The server ends a busy stream now and then, which is no reason to wait.
    await new Promise((resolve) => setTimeout(resolve, began + pause - Date.now()));
  }
}
