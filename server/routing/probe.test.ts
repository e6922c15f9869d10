import { readFileSync } from 'node:fs';
import { createServer as createPlain } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { listen } from '../http/listen';
import { ensurePki } from '../sandbox/pki';
import { LOOPBACK } from '../sandbox/ports';
import { probe } from './probe';

const directory = scratchDirectory();
let ca, tls;

beforeAll(async () => {
  const pki = await ensurePki(join(directory, 'pki'));
  ca = readFileSync(pki.caFile, 'utf8');
  tls = { cert: readFileSync(pki.serving.certFile), key: readFileSync(pki.serving.keyFile) };
});
afterAll(() => removeDirectory(directory));

async function serve(answer, secure = true) {
  const requests = [];
  const handle = (request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization });
    answer(response);
  };
  const server = secure ? createServer(tls, handle) : createPlain(handle);
  onTestFinished(() => server.close().closeAllConnections());
  return { server, requests, host: `${LOOPBACK}:${await listen(server, LOOPBACK, 0)}` };
}

const stepsOf = ({ steps }) => steps.map(({ step, verdict }) => `${step} ${verdict}`).join(', ');

test('a healthy server passes every step, and is sent nothing but the path', async () => {
  const { host, requests } = await serve((response) => response.end('ok'));
  const check = await probe(new URL(`https://user:secret@${host}/clusters/a/control-plane/?token=secret`), { ca });
  expect(stepsOf(check)).toBe('dns ok, tls ok, readyz ok');
  expect(Date.parse(check.certificateExpiresAt)).toBeGreaterThan(Date.now());
  expect(check.latencyMs).toBeGreaterThanOrEqual(0);
  expect(requests).toEqual([{ url: '/clusters/a/control-plane/readyz', authorization: undefined }]);
});

test('a name is looked up', async () => {
  const { host } = await serve((response) => response.end());
  const check = await probe(new URL(`https://${host.replace(LOOPBACK, 'localhost')}`), { ca });
  expect([check.verdict, check.steps[0].detail]).toEqual(['ok', 'The name resolves.']);
});

test.each([
  [401, 'unknown'],
  [500, 'broken'],
])('%i is %s', async (status, verdict) => {
  const { host } = await serve((response) => response.writeHead(status).end('private'));
  const check = await probe(new URL(`https://${host}`), { ca });
  expect(check.verdict).toBe(verdict);
  expect(JSON.stringify(check)).not.toContain('private');
});

test('a redirect is not followed', async () => {
  const target = await serve((response) => response.end());
  const { host } = await serve((response) => response.writeHead(302, { Location: `https://${target.host}/` }).end());
  expect(stepsOf(await probe(new URL(`https://${host}`), { ca }))).toBe('dns ok, tls ok, readyz broken');
  expect(target.requests).toEqual([]);
});

test('a certificate from an unknown CA is described', async () => {
  const { host } = await serve((response) => response.end());
  const check = await probe(new URL(`https://${host}`));
  expect(stepsOf(check)).toBe('dns ok, tls broken, readyz ok');
  expect(check.steps[1].detail).toContain('--tenant-ca');
});

test('plain HTTP fails the TLS step, whichever side speaks it', async () => {
  const { host } = await serve((response) => response.end(), false);
  expect(stepsOf(await probe(new URL(`http://${host}`)))).toBe('dns ok, tls broken, readyz ok');
  expect(stepsOf(await probe(new URL(`https://${host}`)))).toBe('dns ok, tls broken');
});

test('a server that never answers is given up on', async () => {
  const { host } = await serve(() => undefined);
  const check = await probe(new URL(`https://${host}`), { ca, timeoutMs: 200 });
  expect(check.steps.at(-1)).toMatchObject({ verdict: 'broken', detail: 'No answer within 0.2 s.' });
});
