import { expect, test } from 'vitest';
import { destinationOf, EMPTY_DRAFT } from './assign';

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
