import { randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { gunzip, gzip } from './gzip';

const noise = (): string => `{"data":"${randomBytes(450_000).toString('base64')}"}\n`;
const prose = (): string => '{"kind":"ConfigMap","data":{"text":"é😀"}}\n'.repeat(15_000);

test.each([
  ['nothing', [], Infinity],
  ['repeats', [prose(), prose()], 0.05],
  ['noise', [noise(), noise()], 0.77],
  ['both in turn', ['first\n', noise(), prose(), noise(), prose(), prose(), 'last\n'], 0.35],
])('%s comes back in order, and is packed well', async (_, pieces, ratio) => {
  const whole = pieces.join('');
  const zipped = await buffer(gzip(Readable.from(pieces)));
  expect(String(gunzipSync(zipped)) === whole).toBe(true);
  expect((await text(gunzip(gzip(Readable.from(pieces))))) === whole).toBe(true);
  expect(zipped.length / Buffer.byteLength(whole)).toBeLessThanOrEqual(ratio);
});
