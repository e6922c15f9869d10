import { expect, test } from 'vitest';
import { destinationOf, EMPTY_DRAFT, withMapping } from './assign';

const draft = {
  ...EMPTY_DRAFT,
  chosen: { 'pay-1': 'chosen' },
  rules: [
    { by: 'label', key: 'team' },
    { by: 'prefix', prefix: 'pay-', namespace: 'payments' },
  ],
  defaultNamespace: 'rest',
};

test.each([
  ['pay-1', { team: 'a' }, { namespace: 'chosen', source: 'chosen' }],
  ['pay-2', { team: 'a' }, { namespace: 'a', source: 'label' }],
  ['pay-2', { team: '' }, { namespace: 'payments', source: 'prefix' }],
  ['constructor', {}, { namespace: 'rest', source: 'default' }],
  ['dev', { team: 'Team_A' }, { namespace: 'Team_A', source: 'label', fault: expect.stringContaining('"T"') }],
])('%s with the labels %o', (name, labels, expected) =>
  expect(destinationOf({ name, labels }, draft)).toEqual(expected),
);

test('a corrected mapping file takes the place of the last, and leaves what was chosen by hand', () => {
  const first = { ...EMPTY_DRAFT, ...withMapping(EMPTY_DRAFT, { a: 'one', wrong: 'one', edited: 'one' }) };
  const edited = { ...first, chosen: { ...first.chosen, edited: 'mine', own: 'mine' } };
  expect(withMapping(edited, { a: 'two' }).chosen).toEqual({ a: 'two', edited: 'mine', own: 'mine' });
});
