import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { AppError } from '../errors';

/**
 * A file's text, with every line ending as `\n`. It is UTF-8, or the UTF-16 with a byte order mark that PowerShell
 * writes. Other bytes are refused, unless `fatal` is off, for a file of which only the ASCII is used.
 */
export function decodeText(bytes: Uint8Array, { fatal = true } = {}): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? undefined, { fatal }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch {
    throw new AppError('Invalid', 'This is not UTF-8 text. Save the file as UTF-8.');
  }
}

export function lineError(line: number, fault: string, code: 'Invalid' | 'TooLarge' = 'Invalid'): AppError {
  return new AppError(code, `Line ${line}: ${fault}.`, { line });
}

/** A zip file, as a workbook is. */
export const isArchive = ([first, second, third]: Uint8Array): boolean =>
  first === 0x50 && second === 0x4b && third === 3;
