import type { ErrorCode } from './problems/catalogue';
import type { Diagnostic } from './problems/diagnostic';

export interface ErrorDetails {
  field?: string;
  /** Of the file that was sent. */
  line?: number;
  /** A name that is free, where the one asked for is not. */
  suggestedName?: string;
  /** The types that an ambiguous or unknown name may have meant. */
  candidates?: string[];
  /** In seconds. */
  retryAfter?: number;
}

export type ErrorBody = Diagnostic<ErrorCode> & ErrorDetails;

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
