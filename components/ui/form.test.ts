import { expect, it } from 'vitest';
import { AppError } from '@/lib/errors';
import { fieldError } from './form';

it.each([
  ['spec.variants.1.name', 'spec.variants.1.name is empty.', 'spec.variants.1.name', 'This is empty.'],
  ['labels.team', 'labels.team is too long.', 'labels', '"team" is too long.'],
  ['gateway.namespace', 'gateway.namespace is required.', 'gateway', 'The namespace is required.'],
  ['hosts.0', 'hosts.0 is not valid.', 'hosts', 'Entry 1 is not valid.'],
  ['name', 'That name is taken.', 'name', 'That name is taken.'],
  ['namespace', 'namespace is empty.', 'name', undefined],
])('an error about %s is worded for its field', (field, message, shownAt, expected) => {
  expect(fieldError(new AppError('Invalid', message, { field }), shownAt)).toBe(expected);
});
