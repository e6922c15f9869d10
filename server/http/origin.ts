import { isIP } from 'node:net';
import { hostOf, parseHttpUrl } from '@/lib/endpoints/urls';

const parseHost = (host: string): URL | undefined =>
  /^[\w.:[\]-]+$/.test(host) ? parseHttpUrl(`http://${host}`) : undefined;

/** DNS rebinding needs a name, so an address is always safe. */
function isDirect(host: string): boolean {
  const url = parseHost(host);
  return url !== undefined && (url.hostname === 'localhost' || isIP(hostOf(url)) !== 0);
}

/** Whether Planedeck goes by the name in a Host header. */
export function isOwnHost(host: string, publicUrls: string[]): boolean {
  const hostname = parseHost(host)?.hostname;
  return isDirect(host) || publicUrls.some((each) => new URL(each).hostname === hostname);
}

/** Whether an Origin header names one of Planedeck's own pages. */
export function isOwnOrigin(origin: string, host: string, publicUrls: string[]): boolean {
  return (origin === `http://${host}` && isDirect(host)) || publicUrls.includes(origin);
}
