import { connect, type ClientHttp2Session, type ClientHttp2Stream, type OutgoingHttpHeaders } from 'node:http2';
import { isIP } from 'node:net';
import { connect as connectSecurely, type ConnectionOptions, type TLSSocket } from 'node:tls';
import { hostOf } from '@/lib/endpoints/urls';
import { CONNECTION_WINDOW, MAX_STREAMS, PROTOCOLS, SESSION_MEGABYTES, TCP_KEEP_ALIVE_MS } from './http2-server';
import { endOnlyWhenWhole } from './whole';

/** What the server may send of one answer that nobody reads. Less would slow a large list over a long distance. */
export const STREAM_WINDOW = 256 * 1024;
/** Servers hang up on a flood of resets, which would end the other streams too. So a connection is retired before that. */
const MAX_RESETS = 100;

export interface Patience {
  /** A connection with no stream is closed after this long. */
  idleMs: number;
  /** For the handshake, and for the answer to a ping. It is also the time between pings. */
  answerMs: number;
}

/** The HTTP/2 connections to one server. It opens another whenever those that it has are full. */
export class Http2Pool {
  /** False once the server has chosen HTTP/1.1. */
  isOffered = true;
  private readonly connections = new Set<Connection>();
  private opening?: Promise<void>;

  constructor(
    private readonly address: URL,
    private readonly tls: ConnectionOptions,
    private readonly patience: Patience,
  ) {}

  /** Undefined if no connection has room, and then `grow` makes some. */
  request(headers: OutgoingHttpHeaders, endStream: boolean): ClientHttp2Stream | undefined {
    for (const each of this.connections) if (each.hasRoom) return each.request(headers, endStream);
    return undefined;
  }

  /** Requests that wait together share one handshake. */
  grow(): Promise<void> {
    return (this.opening ??= this.open().finally(() => (this.opening = undefined)));
  }

  private open(): Promise<void> {
    const { address, tls, patience, connections } = this;
    const host = hostOf(address);
    const servername = isIP(host) ? undefined : host;
    const port = Number(address.port) || 443;
    const socket = connectSecurely({ ...tls, host, port, servername, ALPNProtocols: PROTOCOLS });
    const late = (): void => void socket.destroy(new Error(`no handshake within ${patience.answerMs / 1000} s`));
    const deadline = setTimeout(late, patience.answerMs);

    return new Promise<void>((resolve, reject) => {
      socket.on('error', reject).once('close', () => reject(new Error('the server hung up')));
      socket.once('secureConnect', () => {
        if (socket.alpnProtocol !== 'h2') {
          this.isOffered = false;
          socket.destroySoon();
          return resolve();
        }
        const session = connect(address.origin, {
          createConnection: () => socket.setNoDelay().setKeepAlive(true, TCP_KEEP_ALIVE_MS),
          maxSessionMemory: SESSION_MEGABYTES,
          settings: { enablePush: false, initialWindowSize: STREAM_WINDOW },
        });
        // Only the server's settings say how many streams it takes.
        session.on('error', reject).once('remoteSettings', () => {
          if (session.destroyed) return;
          const connection = new Connection(socket, session, patience);
          connections.add(connection);
          socket.once('close', () => connections.delete(connection));
          resolve();
        });
      });
    }).finally(() => clearTimeout(deadline));
  }
}

class Connection {
  private open = 0;
  private resets = 0;
  private readonly idle: NodeJS.Timeout;

  constructor(
    socket: TLSSocket,
    private readonly session: ClientHttp2Session,
    { idleMs, answerMs }: Patience,
  ) {
    session.setLocalWindowSize(CONNECTION_WINDOW);
    socket.unref();
    this.idle = setTimeout(() => this.open === 0 && (session.destroy(), socket.destroy()), idleMs).unref();

    // A connection that died in silence would leave its watches quiet, and swallow every new request.
    let isAwaited = false;
    const pings = setInterval(() => {
      if (isAwaited) return void socket.destroy(new Error('the server stopped answering'));
      isAwaited = !session.destroyed;
      if (isAwaited) session.ping(() => (isAwaited = false));
    }, answerMs).unref();
    socket.once('close', () => [this.idle, pings].forEach(clearTimeout));
  }

  /** Node closes a session when the server sends GOAWAY, and its open streams go on. */
  get hasRoom(): boolean {
    const { session, open, resets } = this;
    if (session.closed || session.destroyed || resets >= MAX_RESETS) return false;
    return open === 0 || open < Math.min(MAX_STREAMS, session.remoteSettings.maxConcurrentStreams ?? MAX_STREAMS);
  }

  request(headers: OutgoingHttpHeaders, endStream: boolean): ClientHttp2Stream {
    const stream = this.session.request(headers, { endStream });
    endOnlyWhenWhole(stream);
    this.open++;
    return stream.on('close', () => {
      if (stream.rstCode) this.resets++;
      if (--this.open === 0) this.idle.refresh();
    });
  }
}
