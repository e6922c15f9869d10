import { expect, it } from 'vitest';
import { planOf } from '../plan/plan';
import { describeChange, describeReach, selectorFrom } from './summary';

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
    'Afterwards it reaches 3 control planes, 2 of them for the first time.',
    'It is removed from 1 control plane.',
    'It rolls out in 2 waves, of 1, 2. A wave that fails stops the rest.',
  ]);
});
