import { randomUUID } from 'node:crypto';
import { METHODS, type RequestListener } from 'node:http';
import { PROXY_ROOT } from '@/lib/access/request';
import { clientAddress } from '../http/proxy';
import { log } from '../process/log';
import { requestScope, type RequestScope } from '../process/request-scope';
import type { Config } from './config';
import type { Metrics } from './metrics';
import { routeTemplate } from './routes';

const REQUEST_ID = /^[\w.:-]{1,128}$/;
const OTHER_ROUTES = [
  ['/_next/', 'asset'],
  [PROXY_ROOT, 'proxy'],
] as const;
const PROBES = ['/healthz', '/readyz'];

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
