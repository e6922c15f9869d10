import { expect, it } from 'vitest';
import { AppError } from '@/lib/errors';
import { describeFault } from './fault';

it.each([
  ['name', 'Mend the marked field under Blueprint.'],
  ['spec.controlPlane.labels', 'Mend the marked field under Default.'],
  ['spec.variants.1.name', 'Mend the marked field under Variant 2.'],
  ['spec.patches.0.operations.1.path', 'Under Patch 1, operations 2, path is empty.'],
])('a fault at %s', (field, expected) => {
  expect(describeFault(new AppError('Invalid', `${field} is empty.`, { field }))).toBe(expected);
});
