import { pathsNamedBy, parseHttpUrl } from './urls';
import { ANY_HOST, covers } from '../gateway/matching';

/** An allowed origin's first label may be `*`. Its scheme and port must match exactly. */
export function isAllowedOrigin(url: URL, allowed: string[]): boolean {
  return allowed.some((text) => {
    const origin = parseHttpUrl(text);
    if (!origin || origin.protocol !== url.protocol || origin.port !== url.port) return false;
    const isPattern = origin.hostname.startsWith(`${ANY_HOST}.`);
    return isPattern ? covers(origin.hostname, url.hostname) : origin.hostname === url.hostname;
  });
}

export function exactOrigins(origins: string[]): string[] {
  return origins.filter((origin) => !origin.includes(ANY_HOST));
}

/** Why a control plane's URL may not be checked live. A tenant may have written it, so it earns no request by itself. */
export function checkRefusal(text: string | null, clusterPath: string, allowed: string[]): string | null {
  const url = parseHttpUrl(text);
  if (!url || !text) return 'There is no http(s) URL to check.';
  if (pathsNamedBy(text).some((named) => named !== clusterPath)) return 'The URL names another cluster path.';
  return isAllowedOrigin(url, allowed)
    ? null
    : `Planedeck connects only to origins in its configuration. A platform admin can start it with --allow-origin ${url.origin}.`;
}
