import type { ErrorBody } from '@/lib/problems/api';
import { CODES } from '@/lib/problems/catalogue';
import { toAppError } from '../kube/app-error';

/** The one place where a failure becomes a status and a body. */
export function errorResponse(error: unknown): { status: number; body: { error: ErrorBody } } {
  const { code, message, details, beside } = toAppError(error);
  return { status: CODES[code].status, body: { error: { code, message, ...details }, ...beside } };
}
