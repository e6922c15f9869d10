import { createServer, type RequestListener } from 'node:http';
import { isIPv6 } from 'node:net';
import type createNext from 'next';
import { drainable } from '../http/drain';
import { listen } from '../http/listen';
import type { Runtime } from '../runtime';
import { shareRuntime } from '../shared-runtime';
import { front } from './front';
import { observed } from './observe';

/** A token with hundreds of groups is larger than Node's default allows. */
const MAX_HEADER_BYTES = 64 * 1024;
/** Longer than a load balancer keeps a connection idle, or it would send a request down one that is just closing. */
const KEEP_ALIVE_MS = 620_000;

export interface WebServer {
  url: string;
  /** Loads the pages, which needs no cluster and so can overlap with starting one. */
  prepare(packageRoot: string): Promise<void>;
  serve(runtime: Runtime): void;
  close(): Promise<unknown>;
}

/** Takes the port at once, so that a busy one is reported before anything slow starts. */
export async function openWebServer(host: string, wantedPort: number, leaving: AbortSignal): Promise<WebServer> {
  const dev = process.env.NODE_ENV === 'development';
  let app: ReturnType<typeof createNext> | undefined;
  let listener: RequestListener = ({ url }, response) =>
    response
      .writeHead(url === '/healthz' ? 200 : 503, { 'Content-Type': 'text/plain', Refresh: '1' })
      .end('Planedeck is starting.\n');

  const server = createServer(
    { maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: KEEP_ALIVE_MS },
    (request, response) => listener(request, response),
  );
  const drain = drainable(server);
  const port = await listen(server, host, wantedPort);
  const shownHost = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : isIPv6(host) ? `[${host}]` : host;

  return {
    url: `http://${shownHost}:${port}`,
    async prepare(packageRoot) {
      // Loaded here, so that commands without a dashboard start at once.
      const { default: next } = await import('next');
      app = next({ dev, dir: packageRoot, hostname: host, port, httpServer: server, quiet: !dev });
      await app.prepare();
    },
    serve(runtime) {
      if (!app) throw new Error('prepare() must finish before serve().');
      shareRuntime(runtime);
      listener = observed(
        runtime,
        front(runtime, app.getRequestHandler(), dev, () => leaving.aborted),
      );
    },
    close: () => Promise.all([drain(), dev && app?.close()]),
  };
}
