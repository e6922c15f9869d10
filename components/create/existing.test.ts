import { expect, test } from 'vitest';
import { isJustMade } from './existing';

const NOW = Date.parse('2030-01-01T12:00:00Z');

test.each([
  ['ada', '11:59', 'ready', true, true],
  ['ada', '11:59', 'ready', false, true],
  ['ada', '09:00', 'ready', false, false],
  ['ada', '11:59', 'deleting', true, false],
  ['bo', '11:59', 'ready', true, false],
  [undefined, '11:59', 'ready', true, true],
  [undefined, '11:59', 'ready', false, false],
])('made by %s at %s and %s, with a create sent: %s', (createdBy, time, status, hasTried, expected) => {
  const row = { createdBy, createdAt: `2030-01-01T${time}:00Z`, status };
  expect(isJustMade(row, { user: 'ada', hasTried, now: NOW })).toBe(expected);
});
