import { setImmediate } from 'node:timers/promises';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { AppError } from '@/lib/errors';
import { Cleaner, MOST_IN_FILE, TAKE_OUT } from '@/lib/snapshots/cleaning';
import { MOST_SAVED } from '@/lib/snapshots/format';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { atMost, peek, type Bytes } from '../process/bytes';
import { sleep } from '../process/timing';
import { endLine, headerLine, objectLine, typeLine } from './file';
import { gunzip } from './storage/gzip';

const NEWLINE = 0x0a;
/** A download that a browser or a person has packed once more has two. */
const MOST_GZIP_LAYERS = 3;
/** The work between two turns of the event loop. After a line that takes `long`, the loop is left alone for a while. */
const SLICE_MS = { usual: 2, long: 20 };

const UNPACK = 'Unpack it, and upload the snapshot that is in it.';
/** What a file is, by the bytes at its start. */
const OTHER_FORMATS: [RegExp, string][] = [
  [/^PK\x03\x04/, `is a zip archive. ${UNPACK}`],
  [/^(?!{)[^]{257}ustar/, `is a tar archive. ${UNPACK}`],
  [/^(BZh|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf)/, `is not packed with gzip. ${UNPACK}`],
  [
    /^(age-encryption\.org\/|-----BEGIN AGE)/,
    'is encrypted, as in a store. Download the snapshot from its Planedeck, or open the file with "age --decrypt".',
  ],
];
const SNIFFED_BYTES = 262;

/**
 * The lines to store for a file that nobody vouches for, gzipped or not. They name `snapshot`'s own id and path, and its
 * report is filled in by the time that they end. It throws at the first fault, which it names with its line.
 */
export async function* cleanedLines(
  file: Bytes,
  snapshot: SnapshotJournal,
  signal?: AbortSignal,
): AsyncIterable<string> {
  const cleaner = new Cleaner(snapshot);
  const utf8 = new TextDecoder('utf-8', { fatal: true });
  const tooLong = (): AppError =>
    new AppError(
      'TooLarge',
      `Line ${cleaner.line + 1} of the file is longer than ${MOST_IN_FILE.lineBytes / 2 ** 20} MiB. ${TAKE_OUT}`,
    );
  let cleaned = '';
  try {
    for await (const lines of linesIn(unpacked(file), tooLong)) {
      let since = performance.now();
      for (const bytes of lines) {
        const entry = cleaner.take(utf8.decode(bytes));
        if (entry?.is === 'header') cleaned += headerLine(snapshot);
        if (entry?.is === 'type') cleaned += typeLine(entry.type);
        if (entry?.is === 'object') cleaned += objectLine(entry.type, entry.object);
        const spent = performance.now() - since;
        if (spent < SLICE_MS.usual) continue;
        // Another tenant's request needs several turns of the event loop, and must not wait this long for each.
        await (spent < SLICE_MS.long ? setImmediate() : sleep(3 * spent, signal));
        signal?.throwIfAborted();
        since = performance.now();
      }
      signal?.throwIfAborted();
      if (cleaned) yield cleaned;
      cleaned = '';
    }
  } catch (error) {
    throw explained(error, cleaner.line + 1);
  }
  cleaner.finish();
  yield endLine(snapshot);
}

function explained(error: unknown, line: number): unknown {
  const code = String((error as NodeJS.ErrnoException | undefined)?.code);
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA')
    return new AppError('Invalid', `Line ${line} of the file is not text in UTF-8. Save the file as UTF-8.`);
  if (!code.startsWith('Z_')) return error;
  const fault = code === 'Z_BUF_ERROR' ? 'cut short' : 'damaged';
  return new AppError('Invalid', `The file is ${fault}, at line ${line} or later. Download the snapshot again.`);
}

/** The file's text in UTF-8. */
async function* unpacked(file: Bytes, layers = 0): Bytes {
  const { head, from, close } = await peek(file, ({ length }) => length >= SNIFFED_BYTES);
  try {
    const start = head.toString('latin1', 0, SNIFFED_BYTES);
    const [, fault] = OTHER_FORMATS.find(([mark]) => mark.test(start)) ?? [];
    const encoding = getBOMEncoding(head) ?? 'utf-8';
    if (start.startsWith('\x1f\x8b')) {
      if (layers === MOST_GZIP_LAYERS)
        throw new AppError('Invalid', `The file has been gzipped more than ${layers} times. ${UNPACK}`);
      const tooLarge = (): AppError =>
        new AppError('TooLarge', `The file unpacks to more than 4 GiB, which is the most in a snapshot. ${TAKE_OUT}`);
      yield* unpacked(atMost(MOST_SAVED.characters, gunzip(from(0)), tooLarge), layers + 1);
    } else if (fault) {
      throw new AppError('Invalid', `The file ${fault}`);
    } else if (encoding === 'utf-8') {
      yield* from(0);
    } else {
      // Windows PowerShell writes UTF-16 when a command's output is sent to a file.
      const decoder = new TextDecoder(encoding, { fatal: true });
      for await (const chunk of from(0)) yield Buffer.from(decoder.decode(chunk, { stream: true }));
      yield Buffer.from(decoder.decode());
    }
  } finally {
    close().catch(() => undefined);
  }
}

/** The lines that each chunk completes. Take all of them before asking for the next chunk's. */
async function* linesIn(text: Bytes, tooLong: () => Error): AsyncIterable<Iterable<Uint8Array>> {
  let begun: Uint8Array[] = [];
  let size = 0;
  function* split(chunk: Buffer): Iterable<Uint8Array> {
    for (let start = 0; start < chunk.length;) {
      const found = chunk.indexOf(NEWLINE, start);
      const piece = chunk.subarray(start, found < 0 ? chunk.length : found);
      if ((size += piece.length) > MOST_IN_FILE.lineBytes) throw tooLong();
      if (found < 0) return void begun.push(piece);
      yield begun.length > 0 ? Buffer.concat([...begun, piece]) : piece;
      [begun, size, start] = [[], 0, found + 1];
    }
  }
  for await (const { buffer, byteOffset, length } of text) yield split(Buffer.from(buffer, byteOffset, length));
  if (size > 0) yield [Buffer.concat(begun)];
}
