import type { IncomingMessage } from 'node:http';
import { finished, Readable } from 'node:stream';
import { AppError, messageOf } from '@/lib/errors';
import { atMost, type Bytes } from '../process/bytes';

export const MEGABYTE = 1_000_000;

/** A request that the router got, or one of Node's own requests or answers. */
type Incoming = Request | Readable;

const overLimit = (limit: number): AppError =>
  new AppError('TooLarge', `The request body is over the limit of ${limit / MEGABYTE} MB.`);

/** A body as it arrives. A reader that stops early leaves the connection open, so that its refusal can be sent. */
export function streamBytes(request: IncomingMessage, limit: number): Bytes {
  if (Number(request.headers['content-length']) > limit) throw overLimit(limit);
  return atMost(limit, request.iterator({ destroyOnReturn: false }), () => overLimit(limit));
}

/** Reads a body, and stops at the limit whether or not the sender declared a length. */
export async function readBytes(request: Incoming, limit: number): Promise<Uint8Array> {
  const tooLarge = overLimit(limit);
  if (request instanceof Readable) return readStream(request, limit, tooLarge);
  if (Number(request.headers.get('content-length')) > limit) throw tooLarge;
  const { body } = request;

  const chunks: Uint8Array[] = [];
  let size = 0;
  const reader = body?.getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    size += next.value.length;
    if (size > limit) {
      // The rest is read and thrown away, or the connection would be stuck for the sender's next request.
      reader?.releaseLock();
      body?.pipeTo(new WritableStream()).catch(() => undefined);
      throw tooLarge;
    }
    chunks.push(next.value);
  }
  return Buffer.concat(chunks);
}

/** Past the limit, the rest is read and thrown away here too. */
function readStream(stream: Readable, limit: number, tooLarge: AppError): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    stream.on('data', (chunk: Buffer) => ((size += chunk.length) > limit ? reject(tooLarge) : chunks.push(chunk)));
    finished(stream, { writable: false }, (error) => (error ? reject(error) : resolve(Buffer.concat(chunks))));
  });
}

export async function readJson(request: Incoming, limit: number, mayBeEmpty = false): Promise<unknown> {
  const bytes = await readBytes(request, limit);
  if (bytes.length === 0 && mayBeEmpty) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    // The parser's own message may quote the body, which can hold a token.
    const position = /at position \d+/.exec(messageOf(error))?.[0];
    throw new AppError('MalformedRequest', `The request body is not valid JSON${position ? ` ${position}` : ''}.`);
  }
}
