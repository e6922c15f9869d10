import { AppError, messageOf, orUndefined } from '@/lib/errors';
import { proxyFor } from '../../process/outbound-proxy';
import type * as Proxied from './proxied';

/** It is a bundle of its own, since its library is larger than the rest of kubectl's plugin. */
export const loadProxied = (): Promise<typeof Proxied> =>
  import(new URL('planedeck-proxied.js', import.meta.url).href) as Promise<typeof Proxied>;

/** Node's `fetch`, which follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY as kubectl does, and explains a failure. */
export async function fetchOutbound(url: string, init: RequestInit = {}): Promise<Response> {
  const { origin, hostname, protocol } = new URL(url);
  const proxy = proxyFor(url);
  const variable = protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxyAdvice = `Check ${variable}, or add ${hostname} to NO_PROXY.`;
  // The proxy's URL may hold a password, so a message shows only its host.
  const through = proxy ? orUndefined(() => new URL(proxy)) : undefined;
  if (proxy && !/^https?:$/.test(through?.protocol ?? ''))
    throw new AppError('Invalid', `The proxy must be an http or https URL. ${proxyAdvice}`);

  try {
    return await (proxy ? (await loadProxied()).fetchThroughProxy(url, init) : fetch(url, init));
  } catch (error) {
    const cause = messageOf(rootCause(error)).trim();
    const advice = through ? proxyAdvice : 'Check the URL.';
    const hint = /certificate/i.test(cause) ? 'Name its CA in NODE_EXTRA_CA_CERTS.' : advice;
    const way = through ? ` through the proxy ${through.host}` : '';
    throw new AppError('Unavailable', `${origin} cannot be reached${way}: ${cause}. ${hint}`);
  }
}

const rootCause = (error: unknown): unknown => (error instanceof Error && error.cause ? rootCause(error.cause) : error);
