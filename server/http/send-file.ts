import type { ServerResponse } from 'node:http';
import { pipeline, Readable } from 'node:stream';
import { messageOf } from '@/lib/errors';
import type { Bytes } from '../process/bytes';
import { log } from '../process/log';

/** A client that takes nothing for this long has stopped reading. */
const STALLED_MS = 120_000;

/**
 * Sends a body at the client's pace, and cuts the connection if the body fails. Hono's own writer would end a response
 * in good order if its stream failed early.
 */
export function sendFile(response: ServerResponse, bytes: Bytes | Uint8Array[] | AsyncIterable<string>): void {
  response.setTimeout(STALLED_MS, () => response.destroy());
  pipeline(Readable.from(bytes, { objectMode: false }), response, (error) => {
    if (error && error.code !== 'ERR_STREAM_PREMATURE_CLOSE')
      log.warn('a download was cut off', { cause: messageOf(error) });
  });
}
