import { STATUS_CODES, type ServerResponse } from 'node:http';
import type { ErrorBody } from '@/lib/problems/api';
import { CODES } from '@/lib/problems/catalogue';
import { toAppError } from '../kube/app-error';

/** The one place where a failure becomes a status and a body. */
export function errorResponse(error: unknown): { status: number; body: { error: ErrorBody } } {
  const { code, message, details, beside } = toAppError(error);
  return { status: CODES[code].status, body: { error: { code, message, ...details }, ...beside } };
}

/** A response that has begun is cut off instead, so that it cannot pass for a whole one. */
export function sendJson(
  response: ServerResponse,
  { status, body }: { status: number; body: object },
  headers = {},
): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { ...headers, 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}

/** Answers as an API server does, so that kubectl prints the message. */
export function sendStatus(response: ServerResponse, code: number, message: string, headers = {}): void {
  const reason = STATUS_CODES[code]?.replaceAll(' ', '');
  const body = { apiVersion: 'v1', kind: 'Status', metadata: {}, status: 'Failure', code, reason, message };
  sendJson(response, { status: code, body }, headers);
}
