import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { request } from 'node:https';
import { pipeline } from 'node:stream';
import { createDualServer } from '@/server/http/http2-server';
import { listen } from '@/server/http/listen';

const WEBSOCKET_GUID = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
const HOSTILE = {
  'Set-Cookie': 'planedeck_login=theirs',
  Location: '/elsewhere',
  'X-Accel-Redirect': '/api',
  'Access-Control-Allow-Origin': '*',
};

/**
 * Passes requests on to `target`, and answers for what a node would: upgrades, and a Service's own pages. The pod `web`
 * runs any command by printing it, the pod `echo` sends back what it gets, and any other refuses to switch.
 */
export async function startOwnServer({ serving, caFile }, target: string) {
  const requests = [];
  const strays = [];
  /** The ends of the paths that answer 500. */
  const failing = new Set<string>();
  const server = createDualServer(
    { cert: readFileSync(serving.certFile), key: readFileSync(serving.keyFile) },
    (incoming, response) => {
      const { method, url, headers } = incoming;
      requests.push({ method, url, headers, isHttp1: incoming.httpVersion === '1.1' });
      if ([...failing].some((end) => url.endsWith(end))) return response.writeHead(500).end();
      if (url.includes('/services/hostile/proxy'))
        return response
          .writeHead(200, { ...HOSTILE, 'Content-Type': 'text/html', 'Content-Security-Policy': '' })
          .end('<script>alert(1)</script>');
      const outgoing = request(target + url, { method, headers, ca: readFileSync(caFile), agent: false }, (answer) => {
        response.writeHead(answer.statusCode, answer.headers).flushHeaders();
        pipeline(answer, response, () => outgoing.destroy());
      });
      incoming.pipe(outgoing).on('error', () => response.destroy());
    },
  );

  server.on('upgrade', ({ method, url, headers }, socket) => {
    requests.push({ method, url, headers });
    socket.on('error', () => undefined);
    const answer = (line, fields) =>
      socket.write(
        [line, ...Object.entries({ ...HOSTILE, ...fields }).map((field) => field.join(': ')), '', ''].join('\r\n'),
      );
    const switchTo = (fields) =>
      answer('HTTP/1.1 101 Switching Protocols', { Connection: 'Upgrade', Upgrade: headers.upgrade, ...fields });
    if (url.includes('/pods/echo/')) {
      switchTo({ 'X-Stream-Protocol-Version': 'v4.channel.k8s.io' });
      socket.pipe(socket);
    } else if (url.includes('/pods/web/')) {
      const accept = createHash('sha1')
        .update(headers['sec-websocket-key'] + WEBSOCKET_GUID)
        .digest('base64');
      switchTo({ 'Sec-WebSocket-Accept': accept, 'Sec-WebSocket-Protocol': 'v5.channel.k8s.io' });
      const frame = (channel, words) => Buffer.from([0x82, words.length + 1, channel, ...Buffer.from(words)]);
      const command = new URL(url, target).searchParams.getAll('command').join(' ');
      socket
        .resume()
        .end(
          Buffer.concat([
            frame(1, `ran ${command}\n`),
            frame(3, '{"status":"Success"}'),
            Buffer.from([0x88, 2, 3, 0xe8]),
          ]),
        );
    } else {
      answer('HTTP/1.1 400 Bad Request', { 'Content-Length': 2 });
      socket.on('data', (chunk) => strays.push(String(chunk))).write('no');
    }
  });

  const url = `https://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
  const both = server['ALPNProtocols'];
  return {
    url,
    requests,
    strays,
    failing,
    /** For new connections. Without HTTP/2 it is like some Ingresses. */
    offerHttp2: (isOffered: boolean) => void (server['ALPNProtocols'] = isOffered ? both : Buffer.from('\x08http/1.1')),
    close: () => server.close().closeAllConnections(),
  };
}
