import { expect, test } from 'vitest';
import { ACTIVITY_CAP, APPEND, mergeSources } from './record';

const entry = (user, action, second) => ({ user, action, request: '', at: new Date(second * 1000).toISOString() });
const many = (user, count, from) =>
  Array.from({ length: count }, (_, index) => entry(user, `did ${index}`, from + count - index));

test("a pipeline's flood pushes out only its own entries", () => {
  const all = APPEND.kubectl(many('ada', 3, 0), many('token:ci', 1000, 10));
  expect([all.length, all[0].action, all.slice(-3)]).toEqual([ACTIVITY_CAP, 'did 0', many('ada', 3, 0)]);
});

test('repeats are counted across other entries and across batches', () => {
  const batch = APPEND.kubectl([], [entry('a', 'x', 4), entry('b', 'y', 3), entry('a', 'x', 2)]);
  expect(APPEND.kubectl([entry('a', 'x', 1)], batch)).toEqual([
    { ...entry('a', 'x', 4), count: 3 },
    entry('b', 'y', 3),
  ]);
});

test.each([
  [100, 100, 5, 5],
  [2, 100, 2, 8],
  [100, 1, 9, 1],
  [0, 3, 0, 3],
])('of %i entries and %i of kubectl, ten rows hold %i and %i', (own, kubectl, ...shares) => {
  const merged = mergeSources(many('own', own, 0), many('kubectl', kubectl, 1000), 10);
  expect(['own', 'kubectl'].map((name) => merged.filter(({ user }) => user === name).length)).toEqual(shares);
});
