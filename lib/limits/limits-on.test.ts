import { expect, test } from 'vitest';
import { limitsOn } from './limits-on';

test('a class that is missing lifts no limit on size', () => {
  const fleet = { classOf: () => undefined };
  expect(limitsOn(fleet, { spec: { classRef: { name: 'gone' } } })).toMatchObject({ maxBytes: NaN, maxObjects: NaN });
  expect(limitsOn(fleet, { spec: {} })).toEqual({ className: '' });
});
