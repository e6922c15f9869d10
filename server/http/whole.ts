import type { ServerResponse } from 'node:http';
import type { Http2Stream } from 'node:http2';
import type { Readable } from 'node:stream';

/* A body that was cut short must never look whole, in either protocol. */

/** Destroyed without an error, a stream is reset with NO_ERROR, which some peers take for its proper end. */
export const CUT_OFF = new Error('the stream was cut off');

/** `complete` says that all of it has arrived, though some may be unread. */
type Body = Readable & { complete?: boolean };

/**
 * Node emits `end` on an HTTP/2 stream that was reset or lost its connection, so half a body would pass for all of it.
 * After this call, such a stream only closes, as a message does in HTTP/1.1. Its errors need no other listener.
 */
export function endOnlyWhenWhole(stream: Http2Stream): void {
  stream.on('error', ignore).push = push;
}

const ignore = (): void => undefined;

/** The peer's own end is pushed while the stream is still open. The one that Node makes up comes after it has closed. */
function push(this: Http2Stream & Body, chunk: unknown): boolean {
  if (chunk === null && !this.complete) {
    if (this.closed) {
      // Node goes on using the stream after this call.
      process.nextTick(() => this.destroy(CUT_OFF));
      return false;
    }
    this.complete = true;
    this.emit('complete');
  }
  return (Object.getPrototypeOf(this) as Http2Stream).push.call(this, chunk);
}

/** Sends `body` at the client's pace, and cuts the response off if the body is cut short. */
export function passOn(body: Body, response: ServerResponse): void {
  const resume = (): void => void body.resume();
  response.on('drain', resume);
  // What has arrived is in memory anyway, and Node would drop it if the server now closed an HTTP/2 connection.
  body.on('complete', resume);
  body.on('data', (chunk: Buffer) => response.write(chunk) || body.complete || body.pause());
  body.on('end', () => response.end());
  body.on('close', () => body.readableEnded || response.destroy());
}
