import type { ErrorDetails } from './problems/api';
import type { ErrorCode } from './problems/catalogue';

/** A failure whose message is written for the user, and is safe to show to them. */
export class AppError extends Error {
  override readonly name = 'AppError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: ErrorDetails = {},
    /** Further fields of the reply, beside `error`. */
    readonly beside?: object,
  ) {
    super(message);
  }
}

export function isAppError(error: unknown, ...codes: ErrorCode[]): error is AppError {
  return error instanceof AppError && (codes.length === 0 || codes.includes(error.code));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What `read` gives, or undefined if it throws. It is for input that may be malformed, where the cause is of no use. */
export function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Nobody reads it but the log. */
export const clientGone = (): AppError => new AppError('MalformedRequest', 'The client has hung up.');
