import { expect, test } from 'vitest';
import { MOST_RUNNING, nextToStart, SLOW_AFTER_MS } from './slots';

/** `a/x/1` is the control plane 1 of the tenant x in the organisation a. */
const job = (clusterPath: string) => ({
  clusterPath,
  organisation: clusterPath.split('/')[0],
  tenant: clusterPath.split('/').slice(0, 2).join('/'),
});
const runningFor = (runningMs) => (paths: string[]) => paths.map((path) => ({ ...job(path), runningMs }));
const [quick, slow] = [runningFor(0), runningFor(SLOW_AFTER_MS)];
const projects = (organisation, length) => Array.from({ length }, (_, index) => `${organisation}/p${index}/1`);

test.each([
  ['the oldest goes first', ['a/x/1', 'b/y/1'], [], 'a/x/1'],
  ['a control plane has one job at a time', ['a/x/1'], quick(['a/x/1']), undefined],
  ['a tenant has two at a time', ['a/x/3'], slow(['a/x/1', 'a/x/2']), undefined],
  ['a sibling project does not wait for them', ['a/x/3', 'a/y/1'], slow(['a/x/1', 'a/x/2']), 'a/y/1'],
  ['an idle tenant goes before a busy one', ['a/x/2', 'a/y/1'], quick(['a/x/1']), 'a/y/1'],
  ['an idle organisation goes before a busy one', ['a/y/1', 'b/z/1'], quick(['a/x/1']), 'b/z/1'],
  ['quick jobs keep their slots', ['b/z/1'], quick(projects('a', 4)), undefined],
  ['slow jobs give them up', ['b/z/1'], slow(projects('a', 4)), 'b/z/1'],
  ['but not to a tenant that has a job running', ['a/p0/2'], slow(projects('a', 4)), undefined],
  ['an organisation cannot fill the leader', ['a/x/1', 'b/z/1'], slow(projects('a', 8)), 'b/z/1'],
  ['the leader has a limit', ['c/z/1'], slow([...projects('a', 8), ...projects('b', 8)]), undefined],
])('%s', (_, waiting, running, expected) => {
  expect(nextToStart(waiting.map(job), running)?.clusterPath).toBe(expected);
});

test('however many jobs of one organisation hang, another organisation starts at once', () => {
  const waiting = projects('a', 100).flatMap((path) => [path, `${path}0`].map(job));
  const running = [];
  for (let next; (next = nextToStart(waiting, running));) running.push(...slow([next.clusterPath]));
  expect(running).toHaveLength(MOST_RUNNING.organisation);
  expect(nextToStart([...waiting, job('b/z/1')], running)).toEqual(job('b/z/1'));
});
