import { expect, test } from 'vitest';
import { afterBeat, extensionOf, idleExpiryOf, nextCount } from './idle';
import { KEEP_ANNOTATION } from './lifetime';

const HOUR = 3_600_000;
const plain = { metadata: { name: 'a' } };
const facts = (hours, more = {}) => ({
  uid: '1',
  maxIdle: hours * 3600,
  extension: extensionOf(plain),
  isHeld: false,
  isNew: false,
  ...more,
});

/** The hours at which the warning begins and it expires, after facts that each came at an hour. */
function outcome(steps, object = plain) {
  const count = steps.reduce((stored, [hour, given]) => nextCount(stored, given, hour * HOUR), undefined);
  const expiry = idleExpiryOf(object, count, steps.at(-1)[0] * HOUR);
  return expiry && [expiry.warnsFrom, expiry.at].map((time) => Math.floor(time / HOUR));
}

test.each([
  ['created under the limit', [[0, facts(72, { isNew: true })]], [48, 72]],
  ['created under a limit of less than a day', [[0, facts(4, { isNew: true })]], [2, 4]],
  ['a short limit that is added later leaves a day of warning', [[10, facts(4)]], [12, 36]],
  [
    'a shorter limit counts from the change',
    [
      [0, facts(720)],
      [700, facts(48)],
    ],
    [724, 748],
  ],
  [
    'a longer limit keeps the count',
    [
      [0, facts(48)],
      [40, facts(96)],
    ],
    [72, 96],
  ],
  [
    'another control plane on the path',
    [
      [0, facts(4)],
      [99, facts(4, { uid: '2', isNew: true })],
    ],
    [101, 125],
  ],
  [
    'use that could go unseen',
    [
      [0, facts(48)],
      [40, facts(48, { unseen: 'why' })],
    ],
    undefined,
  ],
  [
    'the end of that',
    [
      [0, facts(48, { unseen: 'why' })],
      [500, facts(48)],
    ],
    [524, 548],
  ],
  [
    'the end of a hold, after the expiry',
    [
      [0, facts(48, { isHeld: true })],
      [500, facts(48)],
    ],
    [500, 524],
  ],
  [
    'the end of a hold, in the last day',
    [
      [0, facts(48, { isHeld: true })],
      [47, facts(48)],
    ],
    [47, 71],
  ],
  [
    'an extension',
    [
      [0, facts(48, { extension: 'earlier' })],
      [47, facts(48)],
    ],
    [71, 95],
  ],
  [
    'an extension that is not noted yet',
    [
      [0, facts(48, { extension: 'x' })],
      [47, facts(48, { extension: 'x' })],
    ],
    [71, 95],
  ],
])('%s', (_, steps, expected) => {
  expect(outcome(steps)).toEqual(expected);
});

test('it is kept for as long as an extension asks', () => {
  const kept = { metadata: { name: 'a', annotations: { [KEEP_ANNOTATION]: new Date(168 * HOUR).toISOString() } } };
  expect(outcome([[0, facts(4, { extension: extensionOf(kept) })]], kept)).toEqual([144, 168]);
});

test('a gap in the beats starts the clock again', () => {
  const clock = { since: 5, seenAt: 100_000, beatMs: 30_000 };
  expect([190_000, 190_001].map((now) => afterBeat(clock, 30_000, now).since)).toEqual([5, 190_001]);
  expect(afterBeat(undefined, 30_000, 7).since).toBe(7);
});
