import type { Command } from 'commander';
import { isAppError } from '@/lib/errors';
import { CODES } from '@/lib/problems/catalogue';

/** What a script can tell from the exit status. Anything else is 1. */
const EXIT_CODES: Record<number, number> = { 400: 2, 413: 2, 422: 2, 401: 3, 403: 3, 404: 4, 409: 5, 429: 6, 503: 6 };

export function exitCodeOf(error: unknown): number | undefined {
  // A newer server may have codes that this release lacks.
  return isAppError(error) ? (EXIT_CODES[CODES[error.code]?.status] ?? 1) : undefined;
}

/** A wrong flag exits like any other wrong input. */
export function withExitCodes(command: Command): Command {
  return command.exitOverride(({ exitCode }) => process.exit(exitCode && 2));
}
