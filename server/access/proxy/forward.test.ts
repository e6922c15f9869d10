import { once } from 'node:events';
import type { RequestListener, ServerResponse } from 'node:http';
import { connect, constants, createSecureServer, type ServerHttp2Stream } from 'node:http2';
import { Agent, createServer, request as overHttp1 } from 'node:https';
import { connect as connectPlainly, createServer as createTcpServer, type Socket } from 'node:net';
import { finished } from 'node:stream/promises';
import { text } from 'node:stream/consumers';
import { createSecureContext, connect as connectSecurely } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { sendStatus } from '../../http/errors';
import { STREAM_WINDOW } from '../../http/http2-pool';
import { createDualServer, http2ConnectionsOf, MAX_STREAMS } from '../../http/http2-server';
import { drainable, listen } from '../../http/listen';
import { Sender } from '../../http/sender';
import { createSiteServer } from '../../http/server';
import { endOnlyWhenWhole } from '../../http/whole';
import { certify } from '../../process/certificates';
import { forward } from './forward';

/* The two protocols on either side of the proxy, against servers that misbehave as an API server cannot be made to. */

const HOST = '127.0.0.1';
const certificate = async () =>
  (await certify('CN=test', [new x509.SubjectAlternativeNameExtension([{ type: 'ip', value: HOST }])])).pem;
const pem = await certificate();
const until = <T>(read: () => T) => expect.poll(read, { timeout: 30_000, interval: 10 });

/** Listens until the test ends. `sockets` are the connections that are open. */
async function started(server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  onTestFinished(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  return { server, sockets, port: await listen(server, HOST, 0) };
}

const serverOf = (protocol: string, listener: RequestListener) =>
  started((protocol === 'HTTP/2' ? createDualServer : createServer)(pem, listener));

/** Node's own server, whose streams a test can reset. */
const rawServer = (serve: (stream: ServerHttp2Stream, headers) => void, options = {}) =>
  started(
    createSecureServer({ ...pem, ...options }).on('stream', (stream, headers) =>
      serve(
        stream.on('error', () => undefined),
        headers,
      ),
    ),
  );

async function proxyTo(far: { port: number }, { ca = pem.cert, idleMs = 60_000, answerMs = 60_000 } = {}) {
  const address = new URL(`https://${HOST}:${far.port}/inside`);
  const agent = new Agent({ keepAlive: true, secureContext: createSecureContext({ ca }) });
  const upstream = { address, agent, token: 'ours', sender: new Sender(address, agent, { idleMs, answerMs }) };
  const open = new Set<ServerResponse>();
  const listener: RequestListener = (request, response) => {
    open.add(response.once('close', () => open.delete(response)));
    const fail = (error) => sendStatus(response, 503, error.message, { 'retry-after': error.details?.retryAfter ?? 0 });
    forward(request, response, { upstream, rest: request.url, inspect() {}, fail });
  };
  const site = { listener, secureContext: async () => createSecureContext(pem) };
  return { ...(await started(createSiteServer(() => site, { keepAliveTimeout: 60_000 }))), open };
}

/** Over HTTP/2, all of a client's requests share one connection. */
function clientOf(protocol: string, { port }: { port: number }) {
  const session = protocol === 'HTTP/2' && connect(`https://${HOST}:${port}`, { ca: pem.cert }).on('error', () => {});
  onTestFinished(() => void (session && session.destroy()));
  function begin(path: string, method = 'GET', headers = {}) {
    const outgoing = session
      ? session.request({ ':path': path, ':method': method, ...headers }, { endStream: method === 'GET' })
      : overHttp1({ host: HOST, port, path, method, headers, ca: pem.cert, agent: false }).on('error', () => {});
    if (session) endOnlyWhenWhole(outgoing as never);
    const answer = new Promise<{ status: number; headers; body }>((resolve) =>
      outgoing.once('response', (got) =>
        resolve(
          session
            ? { status: got[':status'], headers: got, body: outgoing }
            : { status: got.statusCode, headers: got.headers, body: got.on('error', () => {}) },
        ),
      ),
    );
    return { outgoing, answer };
  }
  const get = (path: string) => {
    const { outgoing, answer } = begin(path);
    return (outgoing.end(), answer);
  };
  async function ask(path: string, method = 'GET', body = undefined, headers = {}) {
    const { outgoing, answer } = begin(path, method, headers);
    outgoing.end(body);
    const got = await answer;
    return { ...got, body: await text(got.body) };
  }
  return { session, begin, get, ask };
}

const PROTOCOLS = ['HTTP/1.1', 'HTTP/2'];

describe.for(PROTOCOLS.flatMap((near) => PROTOCOLS.map((far) => [near, far])))('from %s to %s', ([near, far]) => {
  test('bodies pass whole, under our credential and address', async () => {
    const seen = [];
    const server = await serverOf(far, (request, response) => {
      seen.push({ url: request.url, headers: request.headers, isHttp1: request.httpVersion === '1.1' });
      request.pipe(response.writeHead(201, { 'Set-Cookie': 'a=b', ETag: 'e' }));
    });
    const client = clientOf(near, await proxyTo(server));
    const body = 'x'.repeat(3_000_000);
    const answer = await client.ask('/a?b=%2F', 'POST', body, { authorization: 'theirs', 'x-remote-user': 'root' });
    expect([answer.status, answer.body === body, answer.headers.etag]).toEqual([201, true, 'e']);
    expect(answer.headers).not.toHaveProperty('set-cookie');
    expect(seen).toMatchObject([
      {
        url: '/inside/a?b=%2F',
        headers: { authorization: 'Bearer ours', host: `${HOST}:${server.port}` },
        isHttp1: far === 'HTTP/1.1',
      },
    ]);
    expect(seen[0].headers).not.toHaveProperty('x-remote-user');
    expect(await client.ask('/', 'HEAD')).toMatchObject({ status: 201, body: '' });
  });

  test.for(['stream', 'connection'])('an answer whose %s is cut never looks whole', async (what) => {
    let cut: () => void;
    const server = await serverOf(far, (_, response) => {
      response.write('half');
      cut = () => (what === 'stream' ? response.destroy() : server.sockets.forEach((socket) => socket.destroy()));
    });
    const { body } = await clientOf(near, await proxyTo(server)).get('/');
    await once(body, 'data');
    cut();
    await expect(finished(body, { writable: false })).rejects.toThrow();
  });

  test.for(['stream', 'connection'])('a request whose %s is cut never looks whole', async (what) => {
    const events = [];
    const server = await serverOf(far, (request) =>
      ['data', 'end', 'close'].forEach((name) => request.on(name, () => events.push(name))),
    );
    const proxy = await proxyTo(server);
    const { outgoing } = clientOf(near, proxy).begin('/', 'PUT');
    outgoing.write('half');
    await until(() => events).toEqual(['data']);
    // Without an error, HTTP/2 resets the stream with NO_ERROR.
    if (what === 'stream') outgoing.destroy();
    else proxy.sockets.forEach((socket) => socket.destroy());
    await until(() => events.at(-1)).toBe('close');
    expect([events, proxy.open.size]).toEqual([['data', 'close'], 0]);
  });

  test('a client that stops reading stops the server, and no other stream', async () => {
    const chunk = Buffer.alloc(64 * 1024);
    const [STALLED, CHUNKS] = [24, 4000];
    let sent = 0;
    const server = await serverOf(far, async ({ url }, response) => {
      if (url.endsWith('other')) return response.end(Buffer.alloc(8 * 2 ** 20, 'x'));
      for (let count = 0; count < CHUNKS; count++, sent++) if (!response.write(chunk)) await once(response, 'drain');
    });
    const client = clientOf(near, await proxyTo(server));
    await Promise.all(Array.from({ length: near === 'HTTP/2' ? STALLED : 1 }, () => client.get('/endless')));
    for (let before = -1; before !== sent;) {
      before = sent;
      expect((await client.ask('/other')).body.length).toBe(8 * 2 ** 20);
    }
    // Over HTTP/1.1 the kernel's buffers hold some megabytes.
    expect(sent).toBeLessThan(near === far && far === 'HTTP/2' ? (STALLED * 2 * STREAM_WINDOW) / chunk.length : CHUNKS);
  });

  test('a server with a certificate of another authority gets no request', async () => {
    const listener = vi.fn();
    const proxy = await proxyTo(await serverOf(far, listener), { ca: (await certificate()).cert });
    expect(await clientOf(near, proxy).ask('/')).toMatchObject({
      status: 503,
      body: expect.stringContaining('certificate'),
    });
    expect(listener).not.toHaveBeenCalled();
  });
});

describe('HTTP/2 to the server', () => {
  test("streams share connections up to the server's limit, and idle connections close", async () => {
    const streams = [];
    const server = await rawServer((stream) => (streams.push(stream), stream.respond()), {
      settings: { maxConcurrentStreams: 4 },
    });
    const client = clientOf('HTTP/2', await proxyTo(server, { idleMs: 300 }));
    const answers = await Promise.all(Array.from({ length: 10 }, () => client.get('/')));
    expect(new Set(streams.map(({ session }) => session)).size).toBe(3);
    for (const { body } of answers) body.destroy();
    await until(() => server.sockets.size).toBe(0);
    expect((await client.get('/')).status).toBe(200);
  });

  test('a reset with NO_ERROR does not end an answer', async () => {
    let answering: ServerHttp2Stream;
    const server = await rawServer((stream) => ((answering = stream).respond(), stream.write('half')));
    const { body } = await clientOf('HTTP/1.1', await proxyTo(server)).get('/');
    await once(body, 'data');
    answering.destroy();
    await expect(finished(body)).rejects.toThrow('aborted');
  });

  test('after GOAWAY a watch goes on, and a write that crossed it is sent again', async () => {
    let watch: ServerHttp2Stream;
    const server = await rawServer((stream) => {
      if (!watch) return (watch = stream).respond();
      if (stream.session === watch.session) return stream.session.goaway(constants.NGHTTP2_NO_ERROR, watch.id);
      stream.respond();
      stream.pipe(stream);
    });
    const client = clientOf('HTTP/2', await proxyTo(server));
    const { body } = await client.get('/watch');
    expect(await client.ask('/', 'POST', 'object')).toMatchObject({ status: 200, body: 'object' });
    watch.end('event');
    expect(await text(body)).toBe('event');
  });

  test('a write that may have been read is not sent again, and one that is always refused is given up', async () => {
    const codes = [];
    const server = await rawServer((stream, headers) => {
      codes.push(Number(headers[':path'].split('/').at(-1)));
      stream.close(codes.at(-1));
    });
    const client = clientOf('HTTP/2', await proxyTo(server));
    const { NGHTTP2_INTERNAL_ERROR: failed, NGHTTP2_REFUSED_STREAM: refused } = constants;
    for (const [code, wait] of [
      [failed, '0'],
      [refused, '1'],
    ])
      expect(await client.ask(`/${code}`, 'POST', 'a')).toMatchObject({
        status: 503,
        headers: { 'retry-after': wait },
      });
    expect(codes).toEqual([failed, refused, refused, refused]);
  });

  test('a connection that has gone silent is dropped, with its watches', async () => {
    const server = await rawServer((stream) => stream.respond());
    const between = await started(
      createTcpServer((near) => {
        const far = connectPlainly(server.port, HOST).on('error', () => undefined);
        near.on('error', () => undefined).pipe(far);
        far.pipe(near);
      }),
    );
    const client = clientOf('HTTP/2', await proxyTo(between, { answerMs: 1000 }));
    let watch;
    await until(async () => (watch = await client.get('/')).status).toBe(200);
    for (const socket of between.sockets) socket.unpipe();
    await expect(text(watch.body)).rejects.toThrow();
    await until(async () => (await client.get('/')).status).toBe(200);
  });

  test("one client's many cancelled requests do not end another's watch", async () => {
    let watch: ServerResponse;
    const server = await serverOf('HTTP/2', (_, response) => ((watch ??= response), response.flushHeaders()));
    const proxy = await proxyTo(server);
    const { body } = await clientOf('HTTP/2', proxy).get('/');
    for (let round = 0; round < 16; round++) {
      const client = clientOf('HTTP/2', proxy);
      await Promise.all(Array.from({ length: 90 }, () => client.get('/')));
      client.session.destroy();
      await until(() => proxy.open.size).toBe(1);
    }
    watch.end('event');
    expect(await text(body)).toBe('event');
  });
});

describe('HTTP/2 from a client', () => {
  async function recorded() {
    const seen = [];
    const server = await serverOf('HTTP/1.1', (request, response) => {
      if (request.url.endsWith('held')) return void seen.push(response);
      text(request).then(
        (body) => (seen.push([request.method, request.url, body]), response.end()),
        () => undefined,
      );
    });
    const proxy = await proxyTo(server);
    return { seen, proxy, client: clientOf('HTTP/2', proxy) };
  }

  test('what HTTP/1.1 could not carry is refused, and no body passes for a request', async () => {
    const { seen, proxy, client } = await recorded();
    const statusOf = async (...request: Parameters<typeof client.ask>) => (await client.ask(...request)).status;
    expect([await statusOf('/', 'post'), await statusOf('/', 'FETCH'), await statusOf('/é')]).toEqual([400, 400, 400]);

    const second = 'GET /second HTTP/1.1\r\nHost: a\r\n\r\n';
    for (const [path, headers] of [
      ['/ HTTP/1.1\r\nX: y', {}],
      ['/', { 'content-length': '0' }],
      ['/', { 'content-length': '1000' }],
      ['/', { 'user-agent': 'x'.repeat(20_000) }],
    ] as const) {
      const { outgoing } = clientOf('HTTP/2', proxy).begin(path, 'POST', headers);
      await new Promise((resolve) => (outgoing.end(second) as ServerHttp2Stream).resume().on('close', resolve));
    }
    expect(seen.filter(([, url, body]) => url !== '/inside/' || body !== '')).toEqual([]);
  });

  test('a HEAD that is cancelled is no longer open, and the rest of the connection goes on', async () => {
    const { seen, proxy, client } = await recorded();
    const { outgoing } = client.begin('/held', 'HEAD');
    outgoing.end();
    await until(() => seen.length).toBe(1);
    outgoing.destroy();
    await until(() => [proxy.open.size, seen[0].destroyed]).toEqual([0, true]);
    expect((await client.ask('/')).status).toBe(200);
    expect(client.session.remoteSettings.maxConcurrentStreams).toBe(MAX_STREAMS);
  });

  test('a client that gives up on many large answers is sent to a new connection before any request fails', async () => {
    const server = await serverOf('HTTP/2', (_, response) => response.write(Buffer.alloc(2 ** 20)));
    const proxy = await proxyTo(server);
    const client = clientOf('HTTP/2', proxy);
    let goaway: number;
    client.session.once('goaway', (code) => (goaway = code));
    for (let count = 0; count < 1000 && goaway === undefined; count++) {
      const { body } = await client.get('/');
      await once(body, 'readable');
      body.destroy();
      await until(() => proxy.open.size).toBe(0);
      // A GOAWAY that is on its way arrives before the answer to this.
      await new Promise((resolve) => (client.session.destroyed ? resolve(0) : client.session.ping(resolve)));
    }
    expect(goaway).toBe(constants.NGHTTP2_NO_ERROR);
  });

  test('a flood of resets is answered with GOAWAY', async () => {
    const { proxy } = await recorded();
    const frame = (type: number, flags: number, id: number, payload: number[]) =>
      Buffer.from([0, 0, payload.length, type, flags, 0, 0, id >> 8, id & 255, ...payload]);
    // GET, https and / from the static table, and the authority "a".
    const pairs = Array.from({ length: 3000 }, (_, index) => [
      frame(1, 5, 2 * index + 1, [0x82, 0x87, 0x84, 0x01, 1, 97]),
      frame(3, 0, 2 * index + 1, [0, 0, 0, constants.NGHTTP2_CANCEL]),
    ]);
    const socket = connectSecurely({ host: HOST, port: proxy.port, ca: pem.cert, ALPNProtocols: ['h2'] });
    socket.write(Buffer.concat([Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'), frame(4, 0, 0, []), ...pairs.flat()]));
    let received = '';
    socket.on('error', () => undefined).on('data', (chunk) => (received += chunk.toString('hex')));
    await until(() => received).toMatch(/000008070000000000[\da-f]{8}00000002/);
    expect(proxy.open.size).toBe(0);
    socket.destroy();
  });

  test('an idle connection is closed, and so is a request whose body never ends', async () => {
    const { proxy, client } = await recorded();
    await client.ask('/');
    Object.assign(proxy.server, { keepAliveTimeout: 300, requestTimeout: 300 });
    const other = clientOf('HTTP/2', proxy);
    const { outgoing } = other.begin('/', 'POST');
    outgoing.write('half');
    await until(() => [outgoing.destroyed, other.session.destroyed]).toEqual([true, true]);
  });

  test('a server that drains says GOAWAY, and finishes what is under way', async () => {
    const { seen, proxy, client } = await recorded();
    const drain = drainable(proxy.server);
    const answer = client.ask('/held');
    await until(() => seen.length).toBe(1);
    const drained = drain();
    await once(client.session, 'goaway');
    seen[0].end('x'.repeat(1_000_000));
    expect((await answer).body.length).toBe(1_000_000);
    await drained;
    await until(() => http2ConnectionsOf(proxy.server)).toBe(0);
  });
});
