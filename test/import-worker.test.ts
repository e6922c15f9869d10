import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { lineOf } from '@/lib/import/read';
import { readManifestsInWorker } from '@/server/import/read-in-worker';

/* The worker is a file of the build, so these are not unit tests. */

const LARGE = Buffer.from(`kind: A\nlabels:\n${Array.from({ length: 30_000 }, (_, n) => `  l${n}: v\n`).join('')}`);

test('objects come back with their lines, and a refusal with its code and line', async () => {
  const [manifest] = await readManifestsInWorker(Buffer.from('# A comment\nkind: A\nspec:\n  a: 1\n'));
  expect([manifest.content, lineOf(manifest, 'spec.a')]).toEqual([{ kind: 'A', spec: { a: 1 } }, 4]);
  await expect(readManifestsInWorker(Buffer.from('a: 1\na: 2'))).rejects.toMatchObject({
    code: 'Invalid',
    details: { line: 2 },
  });
});

test('other work runs while a file is read', async () => {
  const order = [];
  const reading = readManifestsInWorker(LARGE).then(() => order.push('read'));
  await setImmediate().then(() => order.push('other'));
  await reading;
  expect(order).toEqual(['other', 'read']);
});

test.each([
  [{ seconds: 0.001, megabytes: 256 }, 'more than 0.001 s'],
  [{ seconds: 120, megabytes: 20 }, 'more than 20 MB of memory'],
])('a file that takes more than %j is refused', async (limits, cause) => {
  await expect(readManifestsInWorker(LARGE, limits)).rejects.toMatchObject({
    code: 'TooLarge',
    message: expect.stringContaining(cause),
  });
});
