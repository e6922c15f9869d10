import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CLIENT_PACKAGE_PATH } from '@/lib/client-package';
import { AppError } from '@/lib/errors';
import type { Pages } from './front';

/** Adds the client's package to the pages. Anyone may fetch it, so all requests share one copy in memory. */
export function withClientPackage(packageRoot: string, pages: Pages['handle']): Pages['handle'] {
  let reading: Promise<Buffer> | undefined;
  return async (request, response) => {
    const { method, url = '' } = request;
    if (url.split('?', 1)[0] !== CLIENT_PACKAGE_PATH) return pages(request, response);
    if (method !== 'GET' && method !== 'HEAD') return void response.writeHead(405, { Allow: 'GET, HEAD' }).end();
    const bytes = await (reading ??= readFile(join(packageRoot, 'dist', 'planedeck.tgz'))).catch(() => {
      reading = undefined;
      throw new AppError('NotFound', 'This Planedeck has no client to download. Run "npm run build" to make it.');
    });
    // The URL outlasts an upgrade, so npm must not install what it has cached.
    const headers = { 'Content-Type': 'application/gzip', 'Content-Length': bytes.length, 'Cache-Control': 'no-store' };
    response.writeHead(200, headers).end(bytes);
  };
}
