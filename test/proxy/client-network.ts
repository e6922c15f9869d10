import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { SubjectAlternativeNameExtension } from '@peculiar/x509';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { listen } from '@/server/http/listen';
import { certify } from '@/server/process/certificates';
import { removeDirectory, runCli, scratchDirectory } from '../support/cli';
import { PROXY_LOGIN } from '../support/proxies';
import { admin, one, sandbox } from './world';

/** It leads to this machine, but is not loopback, which never goes through a proxy. */
const HOST = '0.0.0.0';

describe('the client and the network', () => {
  const home = scratchDirectory();
  const sockets = new Set<Socket>();
  const servers = [];
  /** What the proxy was asked for, and headers that the front puts into its answers. */
  let asked, answerWith;
  let proxy, front;

  async function start(server) {
    servers.push(server.on('connection', (socket) => sockets.add(socket)));
    return listen(server, '127.0.0.1', 0);
  }

  function forward(incoming, response) {
    const { pathname, search } = new URL(incoming.url, sandbox.url);
    if (answerWith.location) return void response.writeHead(307, answerWith).end();
    const { method, headers } = incoming;
    const forwarded = request(sandbox.url + pathname + search, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, { ...answer.headers, ...answerWith })),
    );
    incoming.pipe(forwarded);
  }

  function tunnel({ url, headers }, socket) {
    asked.push(`CONNECT ${url}`);
    if (headers['proxy-authorization'] !== `Basic ${btoa(decodeURIComponent(PROXY_LOGIN))}`)
      return socket.end('HTTP/1.1 407 Who\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(url.split(':')[1]), '127.0.0.1'), socket, () => undefined);
  }

  beforeAll(async () => {
    const { pem } = await certify('CN=front', [new SubjectAlternativeNameExtension([{ type: 'ip', value: HOST }])]);
    writeFileSync(join(home, 'ca.pem'), pem.cert);
    front = `https://${HOST}:${await start(createSecureServer(pem, forward))}`;
    const server = createServer((incoming, response) => (asked.push(incoming.url), forward(incoming, response)));
    proxy = `127.0.0.1:${await start(server.on('connect', tunnel))}`;
  });
  beforeEach(() => void ([asked, answerWith] = [[], {}]));
  afterAll(() => {
    for (const server of servers) server.close();
    for (const socket of sockets) socket.destroy();
    removeDirectory(home);
  });

  const cli = (line: string, more = {}) =>
    runCli(line.split(' '), {
      ...Object.fromEntries(['https_proxy', 'http_proxy', 'no_proxy', 'NO_PROXY'].map((name) => [name, undefined])),
      HTTPS_PROXY: `http://${PROXY_LOGIN}@${proxy}`,
      HTTP_PROXY: `http://${PROXY_LOGIN}@${proxy}`,
      NODE_EXTRA_CA_CERTS: join(home, 'ca.pem'),
      XDG_CONFIG_HOME: home,
      PLANEDECK_SERVER: front,
      PLANEDECK_TOKEN: sandbox.tokens['platform-admin'],
      ...more,
    });

  test('it goes through HTTPS_PROXY, unless NO_PROXY names the host', async () => {
    expect(await cli('tenants', { NO_PROXY: `example.com,${HOST}` })).toMatchObject({ code: 0, stderr: '' });
    expect(asked).toEqual([]);
    writeFileSync(join(home, 'body.json'), '{"contact": "b@example.com"}');
    const edited = await cli(`api PATCH /tenants/team-b/details --data @${home}/body.json`);
    expect(edited).toEqual({ code: 0, stdout: expect.stringContaining('b@example.com'), stderr: '' });
    expect(asked).toEqual([`CONNECT ${new URL(front).host}`]);
  });

  test('a failure names the proxy and never its password, and the certificate is still checked', async () => {
    for (const [env, code, words] of [
      [{ HTTPS_PROXY: `http://me:secret@${proxy}` }, 6, new RegExp(`through the proxy ${proxy}: .*407.*NO_PROXY`)],
      [{ HTTPS_PROXY: `socks5://me:secret@${proxy}` }, 2, /an http or https URL.*NO_PROXY/],
      [{ NODE_EXTRA_CA_CERTS: undefined }, 6, /certificate.*NODE_EXTRA_CA_CERTS/],
    ]) {
      const result = await cli('tenants', env);
      expect(result).toMatchObject({ code, stderr: expect.stringMatching(words) });
      expect(result.stderr).not.toContain('secret');
    }
  });

  test("kubectl's plugin gets its token through the proxy, and finds out there that it was revoked", async () => {
    const { port } = new URL(sandbox.url);
    const plugin = () => cli('credential one -n team-a --level view', { PLANEDECK_SERVER: `http://${HOST}:${port}` });
    const token = async () => JSON.parse((await plugin()).stdout).status.token;
    const first = await token();
    expect(asked).toEqual([`http://${HOST}:${port}/api/v1${one.path}/access`]);

    const file = join(
      home,
      readdirSync(home, { recursive: true }).find((name) => name.includes('one+view')),
    );
    const kept = JSON.parse(readFileSync(file, 'utf8'));
    await admin.delete(`${one.path}/access/${kept.params.id}`);
    writeFileSync(file, JSON.stringify({ ...kept, checkedAt: 0 }));
    expect(await token()).not.toBe(first);
    expect(asked).toContain(`CONNECT ${HOST}:${port}`);
  });

  test('another build is told once how to match the server, and its output and the plugin are left alone', async () => {
    const matching = await cli('whoami -o json');
    expect(matching).toMatchObject({ code: 0, stderr: '' });
    const named = (await fetch(`${sandbox.url}/api/v1/sign-in`)).headers.get('planedeck-client');
    expect(named).toMatch(/^[\da-f]{16}$/);

    answerWith = { 'planedeck-client': 'another' };
    const notice = `^This planedeck does not match .*: npm install --global ${front}/cli/planedeck.tgz\n$`;
    expect(await cli('whoami -o json')).toEqual({ ...matching, stderr: expect.stringMatching(new RegExp(notice)) });
    expect(await cli('credential one -n team-a --level admin')).toMatchObject({ code: 0, stderr: '' });
  });

  test('api follows no redirect', async () => {
    let reached = 0;
    const other = await start(createServer((_, response) => (reached++, response.end())));
    answerWith = { location: `http://127.0.0.1:${other}/` };
    for (const NO_PROXY of ['', HOST])
      for (const line of ['api GET /session', 'api POST /name-previews --data {}'])
        expect((await cli(line, { NO_PROXY })).code).not.toBe(0);
    expect(reached).toBe(0);
  });
});
