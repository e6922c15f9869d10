import { AppError } from '@/lib/errors';

/** The cluster is not as the run needs it to be, and trying again will not change that. */
export function refusal(message: string): AppError {
  return new AppError('MigrationBlocked', message);
}
