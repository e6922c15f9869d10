import { expect, it } from 'vitest';
import { planOf } from '../plan/plan';
import { describeChange, describeReach, isPartlyApplied, selectorFrom } from './summary';

it.each([
  [undefined, [], 'No control plane, until a class names it or it gets a selector'],
  [{}, ['starter'], 'Every control plane'],
  [undefined, ['starter', 'large'], 'Control planes with the class starter or large'],
  [selectorFrom('env=prod,!temporary'), [], 'Control planes with the labels env=prod, !temporary'],
  [{ matchLabels: { env: 'dev' } }, ['starter'], 'Control planes with the class starter, or the labels env=dev'],
])('%j and the classes %j reach: %s', (selector, classes, words) =>
  expect(describeReach({ selector, classes })).toBe(words),
);

it('says what a change does to objects and to control planes', () => {
  const change = { name: 'a', added: [], changed: [], removed: [], reaches: 3, joining: 0, leaving: 0, waves: [] };
  expect(describeChange({ ...change, plan: planOf([]) })).toEqual([
    'Its objects stay as they are.',
    'Afterwards it reaches 3 control planes.',
  ]);
  const removed = [{ kind: 'ConfigMap', namespace: 'default', name: 'old' }];
  expect(describeChange({ ...change, removed, joining: 2, leaving: 1, waves: [1, 2], plan: planOf([]) })).toEqual([
    'It removes 1 object: ConfigMap default/old.',
    'Afterwards it reaches 3 control planes, and is new to 2 of them.',
    'It is removed from 1 control plane.',
    'It rolls out in 2 waves, and begins with 1 control plane. A wave that fails stops the rest.',
  ]);
});

it.each([
  [0, 0, 'Afterwards it reaches no control plane. A selector or a class chooses which ones get it.'],
  [1, 1, 'Afterwards it reaches 1 control plane that did not have it.'],
])('says that it reaches %i control planes, of which %i are new', (reaches, joining, words) => {
  const change = { name: 'a', added: [], changed: [], removed: [], reaches, joining, leaving: 0, waves: [] };
  expect(describeChange({ ...change, plan: planOf([]) })[1]).toBe(words);
});

it.each([
  ['Complete', 0, 0, false],
  ['Complete', 1, 0, true],
  ['Complete', 0, 1, true],
  ['Rolling', 1, 0, false],
])('a rollout that is %s with %i pending and %i failed is partly applied: %s', (phase, pending, failed, is) =>
  expect(isPartlyApplied({ rollout: { phase }, pending, failed })).toBe(is),
);
