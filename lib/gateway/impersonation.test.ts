import { expect, test } from 'vitest';
import { rewrite, route, rule } from '@/test/routing/objects';
import { dropImpersonation, dropsImpersonation, isAsSaved } from './impersonation';

const ALL = ['Impersonate-User', 'Impersonate-Group', 'Impersonate-Uid'];
const modifier = (requestHeaderModifier) => ({ type: 'RequestHeaderModifier', requestHeaderModifier });
const SET = [{ name: 'X-Team', value: 'a' }];
const having = (filters) => route('a/dev', { rules: [rule({ filters })] });

test.each([
  ['no filter', undefined, [modifier({ remove: ALL })]],
  ['a rewrite', [rewrite('/x')], [rewrite('/x'), modifier({ remove: ALL })]],
  [
    'a modifier of its own',
    [modifier({ set: SET, remove: ['Cookie', 'impersonate-user'] }), rewrite('/x')],
    [modifier({ set: SET, remove: ['Cookie', 'impersonate-user', ...ALL.slice(1)] }), rewrite('/x')],
  ],
])('a rule with %s gets the removal once, and loses nothing', (_, filters, expected) => {
  const before = having(filters);
  const after = dropImpersonation(before);
  expect(after.spec.rules[0]).toEqual({ ...before.spec.rules[0], filters: expected });
  expect([dropsImpersonation(before), dropsImpersonation(after)]).toEqual([false, true]);
  expect(dropImpersonation(after)).toBe(after);
  expect([isAsSaved(after, before), isAsSaved(before, before), isAsSaved(before, after)]).toEqual([true, true, false]);
});

test('a malformed route is left alone, and is not taken to drop anything', () => {
  const malformed = having([modifier({ remove: 7 })]);
  expect(dropImpersonation(malformed)).toBe(malformed);
  expect(dropsImpersonation(malformed)).toBe(false);
});
