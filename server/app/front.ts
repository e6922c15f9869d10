import { randomBytes } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { AppError, isAppError } from '@/lib/errors';
import { errorReply } from '../http/errors';
import type { Runtime } from '../runtime';
import { checkOrigin } from './origin';

type Next = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** A stream has a heartbeat, so one that moves nothing for this long has a client who has stopped reading. */
const STALLED_MS = 30_000;
const OPEN_PATHS = /^\/(api\/|_next\/|sign-in$|icon\.svg$|favicon\.ico$)/;

/** What every request passes before Next.js sees it: health checks, the origin check, headers, and sign-in for pages. */
export function front(runtime: Runtime, next: Next, dev: boolean, isLeaving: () => boolean): RequestListener {
  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET', url = '/', headers } = request;
    const [path = ''] = url.split('?', 1);
    if (isLeaving()) response.setHeader('Connection', 'close');
    // Before the Host check, since a probe may use any name.
    if (path === '/healthz' || path === '/readyz') {
      const unready = isLeaving() ? 'stopping' : runtime.cache.watches.hasStarted ? undefined : 'loading';
      const answer = (path === '/readyz' && unready) || 'ok';
      response.writeHead(answer === 'ok' ? 200 : 503, { 'Content-Type': 'text/plain' }).end(`${answer}\n`);
      return;
    }
    checkOrigin(method, headers, runtime.config.publicUrls);
    if (!isDecodable(path)) throw new AppError('MalformedRequest', 'The URL holds a broken percent escape.');

    // Next.js takes the nonce for its scripts from the request's copy of this header.
    const policy = (headers['content-security-policy'] = contentSecurityPolicy(dev));
    response.setHeader('Content-Security-Policy', policy);
    response.setHeader('X-Content-Type-Options', 'nosniff');
    response.setHeader('Referrer-Policy', 'same-origin');
    if (path.startsWith('/api/')) response.setHeader('Cache-Control', 'no-store, no-transform');
    if (path === '/api/v1/events') response.setTimeout(STALLED_MS, () => response.destroy());

    if (OPEN_PATHS.test(path) || (await isSignedIn(runtime, request))) await next(request, response);
    else
      response
        .writeHead(303, { Location: url === '/' ? '/sign-in' : `/sign-in?next=${encodeURIComponent(url)}` })
        .end();
  }

  return (request, response) => {
    respond(request, response).catch((error: unknown) => {
      const { status, body } = errorReply(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
    });
  };
}

/** A page holds no data, so during an outage it is served, and says what is wrong. */
function isSignedIn({ auth }: Runtime, { headers }: IncomingMessage): Promise<boolean> {
  return auth.authenticate({ get: (name) => headers[name]?.toString() ?? null }).then(
    () => true,
    (error: unknown) => !isAppError(error, 'Unauthenticated'),
  );
}

function isDecodable(path: string): boolean {
  try {
    decodeURIComponent(path);
    return true;
  } catch {
    return false;
  }
}

function contentSecurityPolicy(dev: boolean): string {
  const nonce = randomBytes(16).toString('base64');
  return [
    "default-src 'self'",
    `script-src 'self' 'nonce-${nonce}'${dev ? " 'unsafe-eval'" : ''}`,
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join('; ');
}
