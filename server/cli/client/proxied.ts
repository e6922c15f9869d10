import { fetch, type Dispatcher, type RequestInit as ProxiedInit } from 'undici';
import { outboundDispatcher } from '../../process/outbound-dispatcher';

const dispatchers = new Map<string, Dispatcher>();

/** `trust` is for a server with a CA or a TLS name of its own. An https request is tunnelled, so the proxy sees no token. */
export function fetchThroughProxy(
  url: string,
  init: RequestInit,
  trust: { ca?: string; servername?: string } = {},
): Promise<Response> {
  const key = JSON.stringify([new URL(url).origin, trust]);
  const dispatcher = dispatchers.get(key) ?? outboundDispatcher(url, trust);
  dispatchers.set(key, dispatcher);
  return fetch(url, { ...(init as ProxiedInit), dispatcher }) as unknown as Promise<Response>;
}
