import type { ConnectionOptions } from 'node:tls';
import { fetch, ProxyAgent, request, type RequestInit as ProxiedInit } from 'undici';

/* Requests through a proxy. An https request goes through a tunnel, so the proxy sees no token. */

const agents = new Map<string, ProxyAgent>();

export function fetchThrough(proxy: string, url: string, init: RequestInit): Promise<Response> {
  // Many proxies open tunnels only to port 443, so plain http is forwarded, as kubectl has it.
  const dispatcher = agents.get(proxy) ?? new ProxyAgent({ uri: proxy, proxyTunnel: false });
  agents.set(proxy, dispatcher);
  return fetch(url, { ...(init as ProxiedInit), dispatcher }) as unknown as Promise<Response>;
}

/** For a server that has a CA or a TLS name of its own. */
export async function statusThrough(
  proxy: string,
  url: string,
  options: { headers: Record<string, string>; signal: AbortSignal },
  requestTls: Pick<ConnectionOptions, 'ca' | 'servername'>,
): Promise<number> {
  const dispatcher = new ProxyAgent({ uri: proxy, requestTls });
  // A request does not heed its signal while it waits for the tunnel.
  options.signal.addEventListener('abort', () => void dispatcher.destroy());
  return (await request(url, { ...options, dispatcher })).statusCode;
}
