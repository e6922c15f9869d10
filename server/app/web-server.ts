import { createServer, type RequestListener } from 'node:http';
import { isIPv6 } from 'node:net';
import type createNext from 'next';
import { drainable, listen } from '../http/listen';
import { createSiteServer, type Site } from '../http/server';
import type { App } from './app';
import { withClientPackage } from './client-package';
import { withOwnCluster } from './own-cluster';

/** A token with hundreds of groups is larger than Node's default allows. */
const MAX_HEADER_BYTES = 64 * 1024;
/** Longer than a load balancer keeps a connection idle, or it would send a request down one that is just closing. */
const KEEP_ALIVE_MS = 620_000;

export interface WebServer {
  url: string;
  /** Loads the pages, which needs no cluster and so can overlap with starting one. */
  prepare(packageRoot: string): Promise<void>;
  serve(app: App): void;
  close(): Promise<unknown>;
}

/** Takes the port at once, so that a busy one is reported before anything slow starts. */
export async function openWebServer(host: string, wantedPort: number, leaving: AbortSignal): Promise<WebServer> {
  const dev = process.env.NODE_ENV === 'development';
  let pages: ReturnType<typeof createNext> | undefined;
  let root = '';
  const starting: RequestListener = ({ url }, response) =>
    response
      .writeHead(url === '/healthz' ? 200 : 503, { 'Content-Type': 'text/plain', Refresh: '1' })
      .end('Planedeck is starting.\n');

  let site: Site = { listener: starting };
  const server = createSiteServer(() => site, { maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: KEEP_ALIVE_MS });
  // Next.js would otherwise listen to every upgrade on the real server. It needs only that of hot reloading.
  const pagesServer = createServer();
  const drain = drainable(server);
  const port = await listen(server, host, wantedPort);
  const shownHost = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;

  return {
    url: `http://${shownHost}:${port}`,
    async prepare(packageRoot) {
      root = packageRoot;
      // Loaded here, so that commands without a dashboard start at once.
      const { default: next } = await import('next');
      pages = next({ dev, dir: packageRoot, hostname: host, port, httpServer: pagesServer, quiet: !dev });
      await pages.prepare();
    },
    serve(app) {
      if (!pages) throw new Error('prepare() must finish before serve().');
      const handle = withClientPackage(root, withOwnCluster(app.cluster.config, pages.getRequestHandler()));
      site = {
        ...app.site({ handle, dev, leaving }),
        divert: (request, early) => dev && pagesServer.emit('upgrade', request, request.socket, early),
      };
    },
    close: () => Promise.all([drain(), dev && pages?.close()]),
  };
}
