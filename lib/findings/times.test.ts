import { expect, test } from 'vitest';
import { splitTimes } from './times';

const at = '2027-01-04T14:47:13Z';
const exact = '2027-01-04T14:47:13.000Z';

test.each([
  ['It has no time.', ['It has no time.']],
  [`It expires at ${at}. Extend it.`, ['It expires ', { at, isRelative: true }, '. Extend it.']],
  [`It expired at ${exact}.`, ['It expired ', { at: exact, isRelative: true }, '.']],
  [`It can be extended from ${at} on.`, ['It can be extended from ', { at, isRelative: false }, ' on.']],
  [`Note that ${at} has passed.`, ['Note that ', { at, isRelative: false }, ' has passed.']],
  [`"${at}" is not a duration.`, [`"${at}" is not a duration.`]],
])('the times in: %s', (text, parts) => {
  expect(splitTimes(text)).toEqual(parts);
});
