import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostOf, parseHttpUrl } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';

/** Refuses a request that reached Planedeck under a name it does not go by, or that another site's page made. */
export function checkOrigin(method: string, headers: IncomingHttpHeaders, publicUrls: string[]): void {
  const { host = '', origin, 'sec-fetch-site': site } = headers;
  const url = /^[\w.:[\]-]+$/.test(host) ? parseHttpUrl(`http://${host}`) : undefined;
  const hostname = url?.hostname;
  // DNS rebinding needs a name, so an address is always safe.
  const direct = hostname === 'localhost' || isIP(url ? hostOf(url) : '') !== 0;
  const named = publicUrls.some((each) => new URL(each).hostname === hostname);
  if (!direct && !named)
    throw new AppError(
      'CrossOrigin',
      'Planedeck does not go by this host name. Start it with --public-url to add one.',
    );

  const foreign = origin
    ? !(direct && origin === `http://${host}`) && !publicUrls.includes(origin)
    : !['GET', 'HEAD'].includes(method) && (site === 'cross-site' || site === 'same-site');
  if (foreign)
    throw new AppError(
      'CrossOrigin',
      'Requests from other sites are refused. Behind a proxy, start Planedeck with --public-url.',
    );
}
