import { expect, test } from 'vitest';
import { fleetDoubt } from './doubt';

test.each([
  [false, null, undefined],
  [true, null, 'lost its watch'],
  [false, { kind: 'scope', phase: 'Running' }, 'migration is unfinished'],
  [false, { kind: 'scope', phase: 'Interrupted' }, 'migration is unfinished'],
  [true, { kind: 'scope', phase: 'Interrupted' }, 'migration is unfinished'],
  [false, { kind: 'scope', phase: 'AwaitingOperator' }, undefined],
  [false, { kind: 'move', phase: 'Interrupted' }, undefined],
])('with stale %s and the migration %j, the doubt is: %s', (stale, migration, words) => {
  expect(fleetDoubt({ stale, migration })).toEqual(words && expect.stringContaining(words));
});
