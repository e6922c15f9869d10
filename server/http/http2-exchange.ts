import { EventEmitter } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Http2Session, ServerHttp2Stream } from 'node:http2';
import { CUT_OFF, endOnlyWhenWhole } from './whole';

/*
 * An HTTP/2 stream as the request and the response that a listener for HTTP/1.1 expects. Node's own compatibility
 * classes would not do: they end a body that was cut short as if it were whole, in both directions, and never close
 * the response to a HEAD that was cancelled. These have only the members that a proxy uses.
 */

/** HTTP/2 forbids these. */
const OF_THE_CONNECTION = /^(connection|keep-alive|proxy-connection|transfer-encoding|upgrade|te|http2-settings)$/;

/**
 * What a reset leaves unsent counts against the connection's memory for good, until Node refuses every new stream. So a
 * client is asked to move to a new connection once this much has been written to streams that did not finish.
 */
const MAX_ABANDONED_BYTES = 8 * 2 ** 20;
const abandoned = new WeakMap<Http2Session, number>();

export function exchangeOf(
  stream: ServerHttp2Stream,
  fields: IncomingHttpHeaders,
  remoteAddress: string | undefined,
): [IncomingMessage, ServerResponse] {
  const headers: IncomingHttpHeaders = {};
  for (const name in fields) if (!name.startsWith(':')) headers[name] = fields[name];
  headers.host = fields[':authority']?.toString() ?? fields.host;
  // Without this, a body of unstated length would go unnoticed, or be passed on with nothing to mark its end.
  if (!stream.endAfterHeaders && !headers['content-length']) headers['transfer-encoding'] = 'chunked';

  endOnlyWhenWhole(stream);
  const socket = new StreamSocket(stream, remoteAddress);
  const request = Object.assign(stream, { method: fields[':method'], url: fields[':path'], headers, socket });
  return [request as unknown as IncomingMessage, new StreamResponse(stream, socket) as unknown as ServerResponse];
}

/** Other requests share the real socket, so a listener gets none of its methods. */
class StreamSocket {
  readonly encrypted = true;

  constructor(
    private readonly stream: ServerHttp2Stream,
    readonly remoteAddress: string | undefined,
  ) {}

  get destroyed(): boolean {
    return this.stream.closed || this.stream.destroyed;
  }
}

class StreamResponse extends EventEmitter {
  statusCode = 200;
  headersSent = false;
  writableFinished = false;
  closed = false;
  private fields: OutgoingHttpHeaders = {};
  private written = 0;
  /** The stream forgets it when it is destroyed. */
  private readonly session?: Http2Session;

  constructor(
    private readonly stream: ServerHttp2Stream,
    readonly socket: StreamSocket,
  ) {
    super();
    this.session = stream.session;
    const close = (): void => this.close();
    stream.on('drain', () => this.emit('drain'));
    stream.on('finish', close).on('close', close);
    // Node would wait for a write that can no longer be sent.
    stream.on('aborted', () => process.nextTick(() => this.destroy()));
  }

  get destroyed(): boolean {
    return this.socket.destroyed;
  }

  setHeader(name: string, value: OutgoingHttpHeaders[string]): this {
    const key = name.toLowerCase();
    if (!OF_THE_CONNECTION.test(key)) this.fields[key] = value;
    // This sends GOAWAY, and lets the streams that are open finish.
    else if (key === 'connection' && value === 'close') this.session?.close();
    return this;
  }

  writeHead(status: number, headers: OutgoingHttpHeaders = {}): this {
    const before = { ...this.fields };
    for (const name in headers) this.setHeader(name, headers[name]);
    const { fields } = this;
    // If Node refuses these headers, the refusal that follows must not inherit them.
    this.fields = before;
    fields[':status'] = this.statusCode = status;
    if (!this.destroyed) this.stream.respond(fields);
    this.headersSent = true;
    return this;
  }

  flushHeaders(): void {
    if (!this.headersSent) this.writeHead(this.statusCode);
  }

  /** The answer to a HEAD has ended with its headers, so its body is dropped. */
  write(chunk: string | Uint8Array): boolean {
    this.flushHeaders();
    this.written += chunk.length;
    return this.destroyed || this.stream.writableEnded || this.stream.write(chunk);
  }

  end(chunk?: string | Uint8Array): this {
    if (chunk?.length) this.write(chunk);
    else this.flushHeaders();
    this.stream.end();
    return this;
  }

  destroy(): this {
    this.stream.destroy(CUT_OFF);
    return this;
  }

  private close(): void {
    if (this.closed) return;
    this.closed = true;
    this.writableFinished = this.stream.writableFinished && !this.stream.aborted;
    if (this.writableFinished) this.emit('finish');
    else if (this.session) abandon(this.session, this.written);
    this.emit('close');
    // The stream stays open until the rest of the request has been read.
    this.stream.unpipe().resume();
  }
}

function abandon(session: Http2Session, bytes: number): void {
  const total = (abandoned.get(session) ?? 0) + bytes;
  abandoned.set(session, total);
  if (total > MAX_ABANDONED_BYTES) session.close();
}
