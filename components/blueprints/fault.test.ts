import { expect, it } from 'vitest';
import { blueprintCreate } from '@/lib/blueprints/api';
import { blueprintForm, specFrom } from '@/lib/blueprints/form';
import { AppError } from '@/lib/errors';
import { validate } from '@/lib/schemas/validate';
import { check, fieldError } from '../ui/form';
import { describeFault } from './fault';

it.each([
  ['name', 'Correct the marked field under Blueprint.'],
  ['spec.controlPlane.labels', 'Correct the marked field under Default.'],
  ['spec.variants.1.name', 'Correct the marked field under Variant 2.'],
  ['spec.patches.0.jsonPatches.1.path', 'Correct the marked field under Patch 1.'],
  ['spec.variants.0.registration.services.1', 'Under Variant 1, registration, services 2 is empty.'],
])('a fault at %s', (field, expected) => {
  expect(describeFault(new AppError('Invalid', `${field} is empty.`, { field }))).toBe(expected);
});

it.each(['no value', 'a=1\na=2', 'a b=c', 'a=b c'])('the labels %j are marked in their own variant', (labels) => {
  const form = blueprintForm({ variants: [{ name: 'small' }, { name: 'large' }] });
  form.variants[1].labels = labels;
  const { error } = check(() => validate(blueprintCreate('Cluster'), { name: 'web', spec: specFrom(form) }));
  expect(describeFault(error)).toBe('Correct the marked field under Variant 2.');
  expect(fieldError(error, 'spec.variants.1.labels')).toBeDefined();
});
