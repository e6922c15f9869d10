import type { EventEmitter } from 'node:events';
import type { ClientRequest, IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { constants, type ClientHttp2Stream } from 'node:http2';
import { request as requestSecurely, type Agent } from 'node:https';
import { Readable, type Writable } from 'node:stream';
import { AppError, clientGone } from '@/lib/errors';
import { Http2Pool, type Patience } from './http2-pool';
import { CUT_OFF } from './whole';

/** So much of a body is kept until the answer begins, in case the server turns the request away unread. */
const REPEATABLE_BYTES = 128 * 1024;
const MAX_ATTEMPTS = 3;

export interface Call {
  method: string;
  /** From the server's root, with the query. */
  path: string;
  headers: OutgoingHttpHeaders;
  body?: Uint8Array | Readable;
}

/** In either protocol, one that was cut short closes without an `end`. */
export interface Answer extends Readable {
  statusCode?: number;
  headers: IncomingHttpHeaders;
  /** All of it has arrived. */
  complete?: boolean;
}

/** Sends requests to one server, in HTTP/2 if it offers that, and otherwise through `agent`, whose trust both use. */
export class Sender {
  private readonly pool: Http2Pool;

  constructor(
    private readonly address: URL,
    private readonly agent: Agent,
    patience: Patience,
  ) {
    const { secureContext, rejectUnauthorized = true } = agent.options;
    this.pool = new Http2Pool(address, { secureContext, rejectUnauthorized }, patience);
  }

  /** The request and its answer are cut off when `client`, for whom they are, emits `close`. */
  async send({ method, path, headers, body }: Call, client: EventEmitter): Promise<Answer> {
    let outgoing: ClientRequest | ClientHttp2Stream | undefined;
    let isGone = false;
    client.on('close', () => {
      isGone = true;
      // A client that was answered early can send its next request only once this one has been read.
      if (body instanceof Readable) body.unpipe().resume();
      outgoing?.destroy(CUT_OFF);
    });
    const upload = new Upload(body);
    try {
      for (let attempts = 0; !isGone;) {
        if (!this.pool.isOffered) {
          const request = (outgoing = requestSecurely(this.address, { method, path, headers, agent: this.agent }));
          upload.sendTo(request);
          return await new Promise((resolve, reject) => request.on('response', resolve).on('error', reject));
        }
        const stream = (outgoing = this.pool.request({ ...headers, ':method': method, ':path': path }, !body));
        if (!stream) {
          await this.pool.grow();
          continue;
        }
        if (body) upload.sendTo(stream);
        const answer = await answerOn(stream);
        if (answer) return answer;
        if (!upload.rewind() || ++attempts === MAX_ATTEMPTS)
          throw new AppError('Unavailable', 'The server turned the request away unread. Try again.', { retryAfter: 1 });
      }
      throw clientGone();
    } finally {
      upload.forget();
    }
  }
}

/** Undefined if the server says that it did nothing, as it does of a request that crosses its GOAWAY. */
function answerOn(stream: ClientHttp2Stream): Promise<Answer | undefined> {
  return new Promise((resolve, reject) => {
    const closed = (): void =>
      stream.rstCode === constants.NGHTTP2_REFUSED_STREAM
        ? resolve(undefined)
        : reject(stream.errored ?? new Error('the server hung up'));
    stream.on('close', closed).once('response', (headers) => {
      resolve(Object.assign(stream.off('close', closed), { statusCode: headers[':status'], headers }));
    });
  });
}

/** A request's body, which can be sent again while it is small. */
class Upload {
  private sent?: Buffer[] = [];
  private size = 0;

  constructor(private readonly body: Call['body']) {}

  sendTo(outgoing: Writable): void {
    const { body } = this;
    if (!(body instanceof Readable)) return void outgoing.end(body);
    for (const chunk of this.sent ?? []) outgoing.write(chunk);
    body.pipe(outgoing);
    body.off('data', this.keep).on('data', this.keep);
  }

  /** Says whether the whole body can still be sent. */
  rewind(): boolean {
    if (this.body instanceof Readable) this.body.unpipe();
    return this.sent !== undefined;
  }

  forget(): void {
    this.sent = undefined;
  }

  private readonly keep = (chunk: Buffer): void => {
    if ((this.size += chunk.length) > REPEATABLE_BYTES) this.forget();
    this.sent?.push(chunk);
  };
}
