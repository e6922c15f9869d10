import { AppError, isAppError } from '@/lib/errors';
import { isOutage } from '../kube/errors';

/** The cluster is not as the run needs it to be, and trying again will not change that. */
export function refusal(message: string): AppError {
  return new AppError('MigrationBlocked', message);
}

/** The cluster has not caught up yet. The engine repeats the step. */
export function notYet(message: string): AppError {
  return new AppError('Unavailable', message);
}

export function isPassing(error: unknown): boolean {
  return isOutage(error) || isAppError(error, 'Unavailable');
}
