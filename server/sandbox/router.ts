import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Agent, request as send } from 'node:https';
import { pipeline } from 'node:stream';
import { messageOf } from '@/lib/errors';
import { IMPERSONATE_USER } from '@/lib/gateway/impersonation';
import { INGRESS_CONTROLLER_CONFIG } from '@/lib/kplane';
import { labelFault } from '@/lib/kube/dns';
import { keyOf, refOf } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { sendStatus } from '../http/errors';
import { createDualServer } from '../http/http2-server';
import { listen } from '../http/listen';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import type { Pki } from './pki';
import { LOOPBACK } from './ports';
import type { VirtualClusters } from './virtual-clusters';

export interface Router {
  url: string;
  close(): void;
}

const ROUTE = /^\/clusters\/([^/]+)\/control-plane(?:\/|(?=\?)|$)(.*)$/s;

export function routeOf(url: string): { path: string; rest: string } | undefined {
  const [, path = '', rest = ''] = ROUTE.exec(url) ?? [];
  return labelFault(path) ? undefined : { path, rest };
}

/** Serves `/clusters/<path>/control-plane`. It holds no credentials: each virtual cluster judges the caller's own. */
export async function startRouter(
  clusters: VirtualClusters,
  pki: Pki,
  port: number,
  management: KubeClient,
): Promise<Router> {
  const agent = new Agent({ ca: readFileSync(pki.caFile), keepAlive: true, timeout: 30_000 });

  async function route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { path, rest } = routeOf(request.url ?? '') ?? {};
    const headers = await headersPastIngress(management, request.headers);
    const loan = path && (await clusters.borrow(path));
    if (!loan) return sendStatus(response, 404, 'No control plane is served at this path.');
    if (request.socket.destroyed) return loan.release();

    const { method } = request;
    const upstream = send(
      { host: LOOPBACK, port: loan.server.port, servername: 'localhost', path: `/${rest}`, method, headers, agent },
      (answer) => {
        // A watch sends nothing at first, and its client waits for the headers.
        response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
        pipeline(answer, response, () => undefined);
      },
    );
    upstream.on('error', (error) => sendStatus(response, 503, error.message));
    response.once('close', () => {
      if (!response.writableFinished) upstream.destroy();
      loan.release();
    });
    request.pipe(upstream);
  }

  const tls = { cert: readFileSync(pki.serving.certFile), key: readFileSync(pki.serving.keyFile) };
  const server = createDualServer({ ...tls, keepAliveTimeout: 120_000 }, (request, response) => {
    route(request, response).catch((error: unknown) => sendStatus(response, 503, messageOf(error)));
  });
  return {
    url: `https://${LOOPBACK}:${await listen(server, LOOPBACK, port)}`,
    close() {
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
}

/* The router stands in for kplane's Ingress too. Like ingress-nginx, it passes impersonation until it is told not to. */

const { key, ...CONTROLLER } = INGRESS_CONTROLLER_CONFIG;

/** The controller's ConfigMap, empty as `kplane up` leaves it. */
export async function addIngressConfig(client: KubeClient): Promise<void> {
  await createWithNamespace(client, CONFIG_MAPS, { metadata: CONTROLLER }).catch(ignoring(409));
}

/** Without the impersonation headers to which the controller's `proxy-set-headers` gives an empty value. */
async function headersPastIngress(client: KubeClient, headers: IncomingHttpHeaders): Promise<IncomingHttpHeaders> {
  if (!Object.keys(headers).some((name) => name.startsWith('impersonate-'))) return headers;
  const source = (await client.get(CONFIG_MAPS, CONTROLLER))?.data?.[key];
  const set = source?.includes('/') ? (await client.get(CONFIG_MAPS, refOf(source)))?.data : undefined;
  const removed = Object.entries(set ?? {}).flatMap(([name, value]) => (value === '' ? name.toLowerCase() : []));
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !removed.includes(name)));
}

/** What an admin does to follow the remedy of ImpersonationPassed. */
export async function dropImpersonationAtIngress(client: KubeClient): Promise<void> {
  const metadata = { namespace: CONTROLLER.namespace, name: 'drop-impersonation' };
  await client.apply(CONFIG_MAPS, { metadata, data: { [IMPERSONATE_USER]: '' } });
  await client.patch(CONFIG_MAPS, CONTROLLER, { data: { [key]: keyOf(metadata) } });
}
