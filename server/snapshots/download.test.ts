import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync } from 'node:zlib';
import { generateX25519Identity } from 'age-encryption';
import { expect, onTestFinished, test } from 'vitest';
import { Archive } from './storage/archive';
import { folderStore } from './storage/folder';
import { sendFile } from '../http/send-file';

test.each([
  ['a few bytes', 10],
  ['many chunks', 400_000],
])('a stored file of %s that changes after its check never arrives whole', async (_, size) => {
  const folder = await mkdtemp(join(tmpdir(), 'planedeck-test-'));
  const identity = await generateX25519Identity();
  const archive = new Archive(folderStore(folder), async () => [identity]);
  const text = randomBytes(size).toString('hex');
  const facts = await archive.write('own', Readable.from([text]));
  await archive.write('other', Readable.from([text + randomBytes(200_000).toString('hex')]));
  await archive.write('twin', Readable.from([text]));
  const server = createServer((_request, response) => {
    archive.open('own', facts).then(
      ({ bytes, length }) => sendFile(response.writeHead(200, { 'Content-Length': length }), bytes),
      () => response.destroy(),
    );
  });
  onTestFinished(() => (server.close().closeAllConnections(), rm(folder, { recursive: true })));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const download = async (): Promise<ArrayBuffer> =>
    (await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)).arrayBuffer();
  expect(String(gunzipSync(await download())) === text).toBe(true);

  const [own, other, twin] = await Promise.all(['own', 'other', 'twin'].map((name) => readFile(join(folder, name))));
  const flipped = own?.map((byte, index) => (index === own.length - 20 ? byte ^ 1 : byte));
  for (const bytes of [own?.subarray(0, -1), flipped, other, twin]) {
    await writeFile(join(folder, 'own'), bytes ?? '');
    await expect(download()).rejects.toThrow();
  }
});
