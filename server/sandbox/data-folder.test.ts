import { expect, test } from 'vitest';
import { removeDirectory, scratchDirectory } from '@/test/support/cli';
import { lockDirectory } from './data-folder';

test('of sandboxes that start together on one folder, one gets it and the rest are told why', async () => {
  const directory = scratchDirectory();
  const results = await Promise.allSettled([1, 2, 3].map(() => lockDirectory(directory)));
  expect(results.map(({ reason }) => reason?.code ?? 'held').sort()).toEqual(['Conflict', 'Conflict', 'held']);
  results.find(({ value }) => value).value();
  (await lockDirectory(directory))();
  removeDirectory(directory);
});
