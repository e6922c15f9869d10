import { urlOf } from '@/lib/contract/client';
import type { Notice } from '@/lib/fleet/notices';

const SHARED_AS = 'planedeck-notices';
const RECONNECT_MS = 1_000;

/**
 * Delivers the server's notices until the signal aborts. A browser allows six connections to a host, so one tab
 * holds the stream and passes it on to the others. Connecting and losing the connection count as `session` notices.
 */
export function listenForNotices(deliver: (notice: Notice) => void, signal: AbortSignal): void {
  // Web Locks need https or localhost. Without them each tab has its own stream.
  if (!('locks' in navigator)) return void stream(deliver, signal);

  const channel = new BroadcastChannel(SHARED_AS);
  channel.onmessage = ({ data }: MessageEvent<Notice>) => deliver(data);
  signal.addEventListener('abort', () => channel.close());
  const share = (notice: Notice): void => {
    channel.postMessage(notice);
    deliver(notice);
  };
  navigator.locks.request(SHARED_AS, { signal }, () => stream(share, signal)).catch(() => undefined);
}

async function stream(deliver: (notice: Notice) => void, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const source = new EventSource(urlOf('GET /events', {}));
    const began = Date.now();
    const done = new AbortController();
    source.onopen = () => deliver({ topic: 'session' });
    source.onmessage = ({ data }: MessageEvent<string>) => deliver(JSON.parse(data) as Notice);
    // EventSource gives up for good on any status but 200, so reconnecting is done here.
    await new Promise((resolve) => {
      source.onerror = resolve;
      signal.addEventListener('abort', resolve, { signal: done.signal });
    });
    done.abort();
    source.close();
    if (signal.aborted) return;
    deliver({ topic: 'session' });
    // The server ends a busy stream now and then, which is no reason to wait.
    await new Promise((resolve) => setTimeout(resolve, began + RECONNECT_MS - Date.now()));
  }
}
