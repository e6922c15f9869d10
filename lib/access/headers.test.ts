import { expect, test } from 'vitest';
import { ADMIN_ACCOUNT_USER } from '../kplane';
import { headersToServer, impersonatesAnother } from './headers';

const ITSELF = { 'impersonate-user': ADMIN_ACCOUNT_USER };

test.each([
  ['admin', { accept: '*/*' }, false],
  ['admin', ITSELF, false],
  ['view', ITSELF, true],
  ['admin', { 'impersonate-user': 'ada' }, true],
  ['admin', { 'impersonate-user': `${ADMIN_ACCOUNT_USER}, ada` }, true],
  ['admin', { ...ITSELF, 'impersonate-group': 'team' }, true],
  ['admin', { 'impersonate-group': ADMIN_ACCOUNT_USER }, true],
] as const)('%s access with %j impersonates another: %s', (level, headers, expected) => {
  expect(impersonatesAnother(headers, level)).toBe(expected);
});

test('not even its own name reaches the server', () => {
  expect(headersToServer(ITSELF, 't')).toEqual({ authorization: 'Bearer t' });
});
