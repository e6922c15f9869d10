import { randomUUID } from 'node:crypto';
import { METHODS, type RequestListener } from 'node:http';
import { clientAddress } from '../http/proxy';
import { log } from '../process/log';
import { requestScope, type RequestScope } from '../process/request-scope';
import type { Config } from './config';
import type { Metrics } from './metrics';
import { routeTemplate } from './routes';

const REQUEST_ID = /^[\w.:-]{1,128}$/;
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
      const route = path.startsWith('/api/') ? routeTemplate(path) : path.startsWith('/_next/') ? 'asset' : 'page';
      metrics.requests.observe({ method: METHODS.includes(method) ? method : '', route, status }, ms / 1000);
      if (!config.logRequests || route === 'asset') return;
      const { id: requestId, client, user } = scope;
      log.info('request', { requestId, method, path: path.slice(0, 500), status, ms: Math.round(ms), user, client });
    });
    requestScope.run(scope, listener, request, response);
  };
}
