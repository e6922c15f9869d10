import fc from 'fast-check';
import { expect, test } from 'vitest';
import { identityFromClaims, prefixFault, withPrefix } from './impersonation';

const BY_EMAIL = { username: 'email', groups: 'groups' };

test.each([
  [{ email: 'a@example.com' }, []],
  [{ email: 'a@example.com', email_verified: true, groups: 'one' }, ['one']],
  [{ email: 'a@example.com', groups: ['one', 'équipe', 7, '', ' padded', 'a\r\nb'] }, ['one', 'équipe']],
])('%j has the groups %j', (claims, groups) => {
  expect(identityFromClaims(claims, BY_EMAIL)).toEqual({ username: 'a@example.com', groups });
});

test.each([
  [{ sub: 'a' }, 'no usable "email" claim'],
  [{ email: 'a@example.com ' }, 'no usable "email" claim'],
  [{ email: 'a@example.com', email_verified: false }, 'not verified'],
  [{ email: 'a@example.com', email_verified: 'false' }, 'not verified'],
  [{ email: 'a@example.com', groups: Array(1001).fill('g') }, 'over 1000 groups'],
])('claims %# are refused: %$', (claims, reason) => {
  expect(() => identityFromClaims(claims, BY_EMAIL)).toThrow(reason);
});

test.each(['', 's', 'system', 'system:', 'system:oidc:', 'a b'])('"%s" is no prefix', (prefix) => {
  expect(prefixFault(prefix)).toBeDefined();
});

test('no prefix that is accepted, with any name, gives a system name', () => {
  const pieces = fc.array(fc.constantFrom('s', 'sys', 'tem', 'ystem', ':', 'system:', 'masters', 'oidc'), {
    maxLength: 3,
  });
  const text = pieces.map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, text, (prefix, name) => {
      fc.pre(prefixFault(prefix) === undefined);
      const { username, groups } = withPrefix({ username: name, groups: [name] }, prefix);
      expect([username, ...groups].filter((each) => each.startsWith('system:'))).toEqual([]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
