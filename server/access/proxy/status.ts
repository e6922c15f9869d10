import type { ServerResponse } from 'node:http';
import { INERT_HEADERS } from '@/lib/access/headers';
import { errorResponse, sendStatus } from '../../http/errors';

export function refuse(response: ServerResponse, error: unknown, { isDiscovery }: { isDiscovery: boolean }): void {
  if (response.headersSent) return void response.destroy();
  const { status, body } = errorResponse(error);
  const { message, retryAfter } = body.error;
  sendStatus(response, status, message, {
    ...INERT_HEADERS,
    ...(retryAfter && { 'retry-after': String(retryAfter) }),
    // kubectl ignores the body of a failed discovery request, but it prints a warning.
    ...(isDiscovery && { warning: `299 - ${JSON.stringify(message.replace(/[^ -~]/g, '?'))}` }),
  });
}
