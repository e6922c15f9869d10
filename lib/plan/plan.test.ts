import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EFFECT_TYPES, planQuery } from './api';
import { confirmPlan, isShownBy, planOf } from './plan';
import { describeEffect } from './words';

const data = (name, more = {}) => ({ type: 'erased', what: 'control plane', part: 'data', name, ...more });
const expiry = (more) => ({ type: 'expires', what: 'control plane', name: 'a/b', fate: 'kept', ...more });
const role = (who, access, name = 'acme') => ({ type: 'access-gained', what: 'tenant', name, who, access });
const alice = { kind: 'User', name: 'alice' };
const many = (length) => Array.from({ length }, (_, index) => data(`a/${index}`));

test.each([
  ['the same', [data('a/b')], [data('a/b')], true],
  ['fewer', [data('a/b'), data('a/c')], [data('a/c')], true],
  ['none', many(500), [], true],
  ['another note or date', [expiry({ at: '2030', note: 'x' })], [expiry({ at: '2031' })], true],
  ['one more', [data('a/b')], [data('a/b'), data('a/c')], false],
  ['some where there were none', [], [data('a/b')], false],
  ['another object of the name', [data('a/b', { pin: '1' })], [data('a/b', { pin: '2' })], false],
  ['now, not on deletion', [data('a/b', { onDeletion: true })], [data('a/b')], false],
  ['an expiry that has turned to erasing', [expiry()], [expiry({ fate: 'erased' })], false],
  ['a higher role', [role(alice, 'the role editor')], [role(alice, 'the role owner')], false],
  ['a group of the same name', [role(alice, 'x')], [role({ ...alice, kind: 'Group' }, 'x')], false],
  ['a long plan, unchanged', many(500), many(500).toReversed(), true],
  ['a long plan, with one swapped', many(500), [...many(499), data('x/y')], false],
])('a confirmation and %s', (_, shown, now, passes) => {
  expect(isShownBy(planOf(shown).confirmation, now)).toBe(passes);
});

test('a confirmation covers just the effects that were shown, and fits in a URL', () => {
  const effect = fc.record({
    type: fc.constantFrom(...EFFECT_TYPES),
    what: fc.constantFrom('tenant', 'snapshot'),
    name: fc.string({ maxLength: 2 }),
  });
  fc.assert(
    fc.property(fc.array(effect), fc.array(effect, { maxLength: 2 }), fc.nat(), (shown, added, from) => {
      const { confirmation } = planOf(shown);
      const isOld = (each) => shown.some((other) => JSON.stringify(other) === JSON.stringify(each));
      expect(isShownBy(confirmation, [...shown.slice(from % 4), ...added])).toBe(added.every(isOld));
    }),
    { seed: 23 },
  );
  for (const length of [0, 200, 201, 5_000])
    expect(planQuery.safeParse({ confirm: planOf(many(length)).confirmation }).success).toBe(true);
});

test('a plan that has grown is refused with the new plan, and a call without a confirmation is not', () => {
  const effects = many(2);
  for (const confirm of [planOf(many(1)).confirmation, 'nonsense'])
    expect(() => confirmPlan(effects, { confirm })).toThrow(
      expect.objectContaining({ code: 'PlanChanged', details: { field: 'confirm', plan: planOf(effects) } }),
    );
  expect(confirmPlan(effects, {})).toEqual(planOf(effects));
});

test.each([
  [[data('a/b')], 'b', 'b'],
  [many(3), undefined, 'erase 3'],
  [[expiry({ fate: 'erased' })], 'b', 'b'],
  [[expiry({ fate: 'erased', isNew: true })], 'b', undefined],
  [[expiry(), role(alice, 'the role owner')], 'b', undefined],
])('what must be typed to confirm %j', (effects, target, phrase) => {
  expect(planOf(effects, target).typeToConfirm).toBe(phrase);
});

test.each([
  [[data('a/b', { pin: 'uid', note: 'Why.' })], 'This erases the data of the control plane a/b. Why.'],
  [many(1_200), 'This erases the data of 1,200 control planes (a/0, a/1, a/2, a/3, a/4 and 1,195 more).'],
  [[expiry()], 'The control plane a/b will expire. Planedeck then deletes it, which keeps its data.'],
  [
    [role(alice, 'the role owner'), role(alice, 'the role owner', 'web')],
    'The user alice gains the role owner in 2 tenants (acme, web).',
  ],
  [[role(undefined, 'admin access')], 'Someone whose name you may not see gains admin access to the tenant acme.'],
])('the words of an effect, case %#', (effects, words) => {
  expect(planOf(effects).effects.map((entry) => describeEffect(entry))).toEqual([words]);
});
