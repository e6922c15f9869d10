import { randomBytes, randomUUID } from 'node:crypto';
import {
  METHODS,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type RequestListener,
  type ServerResponse,
} from 'node:http';
import { PROXY_ROOT } from '@/lib/access/request';
import { CLIENT_BUILD, CLIENT_BUILD_HEADER } from '@/lib/client-package';
import { AppError, isAppError, orUndefined } from '@/lib/errors';
import type { Link } from '@/lib/links/link';
import { KubernetesProxy } from '../access/proxy/proxy';
import type { Manager } from '../cluster/manager';
import { errorResponse, sendJson } from '../http/errors';
import { isOwnHost, isOwnOrigin } from '../http/origin';
import { clientAddress } from '../http/proxy';
import { isShared, isUnnamedCaller, sharingHeaders } from '../links/sharing';
import { singleSignOnPath, switchTarget } from '../links/switch';
import { log } from '../process/log';
import { requestScope, type RequestScope } from '../process/request-scope';
import type { Authenticator } from '../sign-in/authenticator';
import type { Config } from './config';
import type { Metrics } from './metrics';
import { routeTemplate } from './routes';

type Handle = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export interface Pages {
  handle: Handle;
  dev?: boolean;
  /** Aborts when the process has been told to stop. It may serve for a while longer. */
  leaving?: AbortSignal;
}

const NO_PAGES: Pages = { handle: async (_, response) => void response.writeHead(404).end() };

/** A stream has a heartbeat, so one that moves nothing for this long has a client who has stopped reading. */
const STALLED_MS = 30_000;
const OPEN_PATHS = /^\/(api\/|_next\/|sign-in$|icon\.svg$|favicon\.ico$|cli\/planedeck\.tgz$)/;

/** Next.js redirects these to the path without the extra slash. */
const EXTRA_SLASH = /\/(\/|$)/;
const PROBES = ['/healthz', '/readyz'];

/** What every request passes first: health checks, the origin check, headers, and sign-in for pages. */
export function front(
  manager: Manager,
  proxy: KubernetesProxy,
  auth: Authenticator,
  api: Handle,
  pages = NO_PAGES,
): RequestListener {
  const { watches } = manager;
  const { publicUrls, link: links = [] } = auth.config;
  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url = '/', headers } = request;
    const [path = ''] = url.split('?', 1);
    if (pages.leaving?.aborted) response.setHeader('Connection', 'close');
    // Before the Host check, since a probe may use any name.
    if (path === '/healthz' || path === '/readyz') {
      const unready = pages.leaving?.aborted ? 'stopping' : watches.hasStarted ? undefined : 'loading';
      const answer = (path === '/readyz' && unready) || 'ok';
      response.writeHead(answer === 'ok' ? 200 : 503, { 'Content-Type': 'text/plain' }).end(`${answer}\n`);
      return;
    }
    // The proxy takes no cookie, so no other site's page can use it. The own certificate is for it alone.
    if (path.startsWith(PROXY_ROOT)) return proxy.serve(request, response);
    if ('encrypted' in request.socket)
      throw new AppError('NotFound', `Over TLS this port serves only ${PROXY_ROOT}. The dashboard is at http://.`);

    if (isShared(path)) response.setHeader('Vary', 'Origin');
    const sharing = checkOrigin(method, path, headers, publicUrls, links);
    for (const [name, value] of Object.entries(sharing)) response.setHeader(name, value);
    if (orUndefined(() => decodeURIComponent(path)) === undefined)
      throw new AppError('MalformedRequest', 'The URL holds a broken percent escape.');

    // Next.js takes the nonce for its scripts from the request's copy of this header.
    const policy = (headers['content-security-policy'] = contentSecurityPolicy(links, pages.dev));
    response.setHeader('Content-Security-Policy', policy);
    response.setHeader('X-Content-Type-Options', 'nosniff');
    response.setHeader('Referrer-Policy', 'same-origin');
    if (path.startsWith('/api/')) response.setHeader('Cache-Control', 'no-store, no-transform');
    if (path.startsWith('/api/') && CLIENT_BUILD) response.setHeader(CLIENT_BUILD_HEADER, CLIENT_BUILD);
    if (path === '/api/v1/events') response.setTimeout(STALLED_MS, () => response.destroy());

    const onward = links.length > 0 && (await afterSwitch(auth, request));
    if (onward) response.writeHead(303, { Location: onward, 'Cache-Control': 'no-store' }).end();
    else if (path.startsWith('/api/') && !EXTRA_SLASH.test(path)) await api(request, response);
    else if (OPEN_PATHS.test(path) || (await isSignedIn(auth, request))) await pages.handle(request, response);
    else
      response
        .writeHead(303, { Location: url === '/' ? '/sign-in' : `/sign-in?next=${encodeURIComponent(url)}` })
        .end();
  }

  return (request, response) => {
    respond(request, response).catch((error: unknown) => sendJson(response, errorResponse(error)));
  };
}

/** A page holds only data that the API gives its reader, so during an outage it is served, and says what is wrong. */
function isSignedIn(auth: Authenticator, { headers }: IncomingMessage): Promise<boolean> {
  return auth.authenticate({ get: (name) => headers[name]?.toString() ?? null }).then(
    () => true,
    (error: unknown) => !isAppError(error, 'Unauthenticated'),
  );
}

/** Where someone who comes from a linked Planedeck goes, unless they need the sign-in page. */
async function afterSwitch(auth: Authenticator, request: IncomingMessage): Promise<string | undefined> {
  const next = switchTarget(request.url ?? '');
  if (!next || (await isSignedIn(auth, request))) return next;
  return auth.provider && singleSignOnPath(next);
}

function contentSecurityPolicy(links: Link[], dev = false): string {
  const linked = links.map(({ origin }) => ` ${origin}`).join('');
  const nonce = randomBytes(16).toString('base64');
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${nonce}'${dev ? " 'unsafe-eval'" : ''}`,
    "style-src 'self' 'unsafe-inline'",
    // A linked Planedeck's icon shows whether it is up, even if it is too old to share its lists.
    `img-src 'self' data:${linked}`,
    ...(linked ? [`connect-src 'self'${linked}`] : []),
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; ');
}

/**
 * Refuses a request that reached Planedeck under a name it does not go by, or that another site's page made.
 * For the few requests that another origin may make, it gives the headers that let its page read the reply.
 */
export function checkOrigin(
  method: string,
  path: string,
  headers: IncomingHttpHeaders,
  publicUrls: string[],
  links: Link[] = [],
): Record<string, string> {
  const { host = '', origin, 'sec-fetch-site': site } = headers;
  if (!isOwnHost(host, publicUrls))
    throw new AppError(
      'CrossOrigin',
      'Planedeck is not set up for this host name. Start it with --public-url to add one.',
    );
  if (links.length > 0 && path.startsWith('/api/') && isUnnamedCaller(path, headers))
    throw new AppError(
      'CrossOrigin',
      "Another site's page cannot load or link to this address. Use Planedeck's own pages, or paste the address into a new tab.",
    );

  const foreign = origin
    ? !isOwnOrigin(origin, host, publicUrls)
    : !['GET', 'HEAD'].includes(method) && (site === 'cross-site' || site === 'same-site');
  if (!foreign) return {};
  const sharing = origin && sharingHeaders(method, path, origin, links);
  if (sharing) return sharing;
  throw new AppError(
    'CrossOrigin',
    'Requests from other sites are refused. Behind a proxy, start Planedeck with --public-url.',
  );
}

const REQUEST_ID = /^[\w.:-]{1,128}$/;
const OTHER_ROUTES = [
  ['/_next/', 'asset'],
  [PROXY_ROOT, 'proxy'],
] as const;
/** Gives each request an id, which its log lines and its reply carry, and counts it when it ends. */
export function observed(config: Config, metrics: Metrics, listener: RequestListener): RequestListener {
  return (request, response) => {
    const { method = '', url = '/', headers, socket } = request;
    const [path = ''] = url.split('?', 1);
    const given = headers['x-request-id']?.toString() ?? '';
    const scope: RequestScope = {
      id: REQUEST_ID.test(given) ? given : randomUUID(),
      client: clientAddress(socket.remoteAddress ?? '', headers['x-forwarded-for']?.toString(), config.trustedProxies),
    };
    const began = performance.now();
    response.setHeader('X-Request-Id', scope.id);
    response.once('close', () => {
      if (PROBES.includes(path)) return;
      const ms = performance.now() - began;
      const { statusCode: status } = response;
      const route = path.startsWith('/api/')
        ? routeTemplate(path)
        : (OTHER_ROUTES.find(([root]) => path.startsWith(root))?.[1] ?? 'page');
      metrics.requests.observe({ method: METHODS.includes(method) ? method : '', route, status }, ms / 1000);
      // The proxy logs writes and Secrets by itself, and a line for each other read would bury them.
      if (!config.logRequests || route === 'asset' || (route === 'proxy' && status < 400)) return;
      const { id: requestId, client, user } = scope;
      log.info('request', { requestId, method, path: path.slice(0, 500), status, ms: Math.round(ms), user, client });
    });
    requestScope.run(scope, listener, request, response);
  };
}
