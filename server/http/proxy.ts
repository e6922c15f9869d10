import { isIPv4 } from 'node:net';
import ipaddr from 'ipaddr.js';

/* What a request says of itself once it has come through a proxy. */

export type RequestHeaders = Pick<Headers, 'get'>;

/** Each proxy appends the address that it was called from, so only the last `trustedProxies` entries are not the client's own word. */
export function clientAddress(peer: string, forwardedFor: string | undefined, trustedProxies: number): string {
  const chain = [...(forwardedFor?.split(',') ?? []), peer];
  const entry = chain[Math.max(0, chain.length - 1 - trustedProxies)] ?? '';
  if (isIPv4(entry)) return entry;
  // Some load balancers add the port.
  const address = entry.trim().replace(/^(?:\[(.+)\]|([\d.]+))(?::\d+)?$/, '$1$2');
  return ipaddr.isValid(address) ? ipaddr.process(address).toString() : peer;
}

/** One IPv6 subscriber has a whole /64 to send from. */
export function networkOf(address: string): string {
  return ipaddr.IPv6.isValid(address) ? ipaddr.IPv6.networkAddressFromCIDR(`${address}/64`).toString() : address;
}

/** The origin in the browser's address bar. A header can only pick among the configured ones. */
export function browserOrigin(headers: RequestHeaders, publicUrls: string[]): string {
  const host = headers.get('host') ?? '';
  const forwarded = headers.get('x-forwarded-host')?.split(',')[0]?.trim() ?? host;
  const configured = [
    publicUrls.find((url) => url === headers.get('origin')),
    ...[forwarded, host].map((name) => publicUrls.find((url) => new URL(url).host === name)),
    // A proxy may drop the port, or put its own there.
    publicUrls.find((url) => new URL(url).hostname === forwarded.replace(/:\d+$/, '') && url.startsWith('https:')),
  ];
  return configured.find(Boolean) ?? `http://${host}`;
}

/** Where kubectl should go: to a public URL if one speaks TLS, and otherwise to the port that this request came to. */
export function proxyAddress(headers: RequestHeaders, publicUrls: string[]): { origin: string; isOwnTls: boolean } {
  const used = browserOrigin(headers, publicUrls);
  const secure = [used, ...publicUrls].find((url) => url.startsWith('https:'));
  const { hostname, port } = new URL(used);
  return { origin: secure ?? `https://${hostname}:${port || 80}`, isOwnTls: !secure };
}

/** Empty if the header holds no bearer token. */
export function bearerIn(authorization: string | null | undefined): string {
  return /^Bearer +(.*)$/i.exec(authorization ?? '')?.[1] ?? '';
}
