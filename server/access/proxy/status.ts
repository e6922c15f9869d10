import { STATUS_CODES, type ServerResponse } from 'node:http';
import { INERT_HEADERS } from '@/lib/access/headers';
import { errorResponse } from '../../http/errors';

/** Answers as an API server does, so that kubectl prints the message. */
export function refuse(response: ServerResponse, error: unknown, { isDiscovery = true } = {}): void {
  if (response.headersSent) return void response.destroy();
  const { status: code, body } = errorResponse(error);
  const { message, retryAfter } = body.error;
  const reason = STATUS_CODES[code]?.replaceAll(' ', '');
  response
    .writeHead(code, {
      ...INERT_HEADERS,
      'content-type': 'application/json',
      ...(retryAfter && { 'retry-after': String(retryAfter) }),
      // kubectl ignores the body of a failed discovery request, but it prints a warning.
      ...(isDiscovery && { warning: `299 - ${JSON.stringify(message.replace(/[^ -~]/g, '?'))}` }),
    })
    .end(JSON.stringify({ apiVersion: 'v1', kind: 'Status', metadata: {}, status: 'Failure', code, reason, message }));
}
