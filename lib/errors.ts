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
  ) {
    super(message);
  }
}

/** The CLI, the pages and the route handlers each bundle this class, so `instanceof` cannot recognise it. */
export function isAppError(error: unknown, ...codes: ErrorCode[]): error is AppError {
  if (!(error instanceof Error) || error.name !== 'AppError') return false;
  return codes.length === 0 || codes.includes((error as AppError).code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
