import { expect, test } from 'vitest';
import { settled } from './tree';

const NOW = Date.parse('2026-06-01T00:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const DAY = 86_400;
const entry = (fields = {}) => ({ name: 'pay', uid: 'a', ...fields });
const reserved = (seconds) => entry({ uid: '', busySince: ago(seconds) });
const namespace = (fields = {}) => ({ name: 'pay', uid: 'a', ...fields });
const madeFor = (seconds) => namespace({ annotations: { 'planedeck.dev/reserved-at': ago(seconds) } });

test.each([
  ['a tenant stays', entry(), namespace(), entry()],
  ['so does one whose namespace is another', entry(), namespace({ uid: 'b' }), entry()],
  ['one whose namespace has gone is marked', entry(), undefined, entry({ goneSince: ago(0) })],
  ['and kept for a while', entry({ goneSince: ago(29 * DAY) }), undefined, entry({ goneSince: ago(29 * DAY) })],
  ['but not for ever', entry({ goneSince: ago(31 * DAY) }), undefined, undefined],
  ['a restore takes the mark off, and links nothing', entry({ goneSince: ago(9) }), namespace({ uid: 'b' }), entry()],
  ['a create under way is left alone', reserved(2), madeFor(2), reserved(2)],
  ['one that was cut short is finished', reserved(6), madeFor(6), entry()],
  ["but never with another's namespace", reserved(6), madeFor(7), reserved(6)],
  ['and is given up in the end', reserved(91), madeFor(7), undefined],
  ['a delete that was cut short opens again', entry({ busySince: ago(91) }), namespace(), entry()],
  [
    'unless the namespace is going',
    entry({ busySince: ago(91) }),
    namespace({ deletionTimestamp: ago(90) }),
    undefined,
  ],
])('%s', (_, before, found, after) => {
  expect(settled(before, found, NOW)).toEqual(after);
});
