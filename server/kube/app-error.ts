import { AppError, isAppError } from '@/lib/errors';
import { ERROR_CODES, type ErrorCode } from '@/lib/problems/catalogue';
import { explainQuotaRefusal } from '@/lib/tenants/quota';
import { log } from '../process/log';
import { requestScope } from '../process/request-scope';
import { isKubeError, isOutage, type KubeError } from './errors';
import { plainRefusal } from '@/lib/rbac/plain-refusal';

/** Any failure, in words that a user may be shown. */
export function toAppError(error: unknown): AppError {
  if (isAppError(error)) return error;
  if (isKubeError(error)) return fromKubernetes(error);
  log.error('unexpected failure', { cause: error instanceof Error ? error.stack : String(error) });
  const id = requestScope.getStore()?.id;
  return new AppError(
    'Internal',
    `Something went wrong in Planedeck. The server's log has the cause${id ? `, under ${id}` : ''}.`,
  );
}

function fromKubernetes(error: KubeError): AppError {
  const { principal, status, reason, message, field } = error;
  if (principal === 'service' && (status === 401 || status === 403)) {
    log.warn('the service identity was refused', { cause: message });
    return new AppError(
      'Unavailable',
      "Planedeck's own identity lacks a permission that this needs. The server's log names it.",
    );
  }
  if (status === 401)
    return new AppError('Unauthenticated', 'The API server no longer accepts your token. Sign in again.');
  // The webhook's refusal is a guard's, and comes back as it would have from here.
  const guarded = /planedeck\.dev" denied the request: (.*) \((\w+)\)$/s.exec(message);
  if (guarded && ERROR_CODES.includes(reason as ErrorCode))
    return new AppError(reason as ErrorCode, guarded[1] ?? message);
  const plain = plainRefusal(message);
  if (status === 403) return explainQuotaRefusal(message) ?? new AppError('Forbidden', plain);
  if (status === 404) return new AppError('NotFound', plain);
  if (status === 409) return new AppError(reason === 'AlreadyExists' ? 'AlreadyExists' : 'Conflict', plain);
  if (status === 413) return new AppError('TooLarge', plain);
  return isOutage(error) ? new AppError('Unavailable', message) : new AppError('Invalid', plain, { field });
}
