import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { AppError, isAppError } from '../errors';
import { count } from '../numbers';

/**
 * A file's text, with every line ending as `\n`. It is UTF-8, or the UTF-16 with a byte order mark that PowerShell
 * writes. Other bytes are refused, unless `fatal` is off, for a file of which only the ASCII is used.
 */
export function decodeText(bytes: Uint8Array, { fatal = true } = {}): string {
  const decode = (options: { fatal: boolean }): string =>
    new TextDecoder(getBOMEncoding(bytes) ?? undefined, options).decode(bytes).replace(/\r\n?/g, '\n');
  try {
    return decode({ fatal });
  } catch {
    const [readable = ''] = decode({ fatal: false }).split('\uFFFD', 1);
    throw lineError(
      readable.split('\n').length,
      'this is not UTF-8 text. Save the file as UTF-8. In Excel, choose Save As and then "CSV UTF-8"',
    );
  }
}

export function lineError(line: number, fault: string, code: 'Invalid' | 'TooLarge' = 'Invalid'): AppError {
  return new AppError(code, `Line ${line}: ${fault}.`, { line });
}

const MISTAKES_SHOWN = 20;

/** Gathers the mistakes in a file, so that its author can correct them all at once. */
export class Mistakes {
  /** A mistake in a heading is met once for each row, and is reported once. */
  private readonly lines = new Map<string, number>();

  add(line: number, fault: string): void {
    this.lines.set(lineError(line, fault).message, line);
  }

  /** What `read` gives, or undefined if it throws a `lineError`. */
  attempt<Value>(read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (!isAppError(error, 'Invalid') || error.details.line === undefined) throw error;
      this.lines.set(error.message, error.details.line);
      return undefined;
    }
  }

  /** Throws one error with a line of text for each mistake, in the file's order. */
  throwIfAny(): void {
    const all = [...this.lines].sort(([, a], [, b]) => a - b);
    if (all.length === 0) return;
    const shown = all.slice(0, MISTAKES_SHOWN).map(([message]) => message);
    if (all.length > shown.length) shown.push(`These are the first ${shown.length} of ${count(all.length)} mistakes.`);
    throw new AppError('Invalid', shown.join('\n'), { line: all[0]?.[1] });
  }
}

/** A zip file, as a workbook is. */
export const isArchive = ([first, second, third]: Uint8Array): boolean =>
  first === 0x50 && second === 0x4b && third === 3;
