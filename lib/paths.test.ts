import { expect, it } from 'vitest';
import { safeReturnPath } from './paths';

it('returns to a page of this site', () => {
  expect(safeReturnPath('/control-planes/new?name=a%20b')).toBe('/control-planes/new?name=a%20b');
});

it.each([
  null,
  '//other.example',
  '/\\other.example',
  '/\t/other.example',
  '/.//other.example',
  'https://other.example',
  'javascript:alert(1)',
  '/api/v1/session',
])('does not return to %j', (next) => expect(safeReturnPath(next)).toBe('/control-planes'));
