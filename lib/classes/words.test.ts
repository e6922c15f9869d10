import { expect, test } from 'vitest';
import { withoutExpiry } from './words';

const DAY = 86_400;

test.each([
  [undefined, 'it stays until someone deletes it'],
  [{ maxLifetime: 7 * DAY }, 'its class expires it after 7d'],
  [{ defaultLifetime: DAY, maxLifetime: 7 * DAY }, 'its class expires it after 1d'],
  [{ maxIdle: 2 * DAY }, 'its class expires it after 2d without use'],
  [{ maxLifetime: 7 * DAY, maxIdle: DAY }, 'its class expires it after 7d, or after 1d without use'],
])('with no expiry, in a class of %j, %s', (itsClass, words) => {
  expect(withoutExpiry(itsClass)).toBe(words);
});
