import { expect, onTestFinished, test, vi } from 'vitest';
import { childOf } from '../process/timing';
import { Lane, pacer } from './lane';

function laneOf(measure) {
  const life = childOf();
  onTestFinished(() => life.abort());
  const budget = { requestsPerSecond: 1000, burst: 10, settleMs: 0, rest: { ms: 1, times: 0 } };
  return new Lane(budget, { tenantOf: (key) => key.split('/')[0], measure }, life.signal);
}

test('asks share a measurement, and one that comes during it gets another', async () => {
  const ends = [];
  const lane = laneOf(() => new Promise((resolve) => ends.push(resolve)));
  for (let times = 0; times < 100; times++) lane.ask('a/one');
  await vi.waitFor(() => expect(ends).toHaveLength(1));
  lane.ask('a/one');
  ends[0]();
  await vi.waitFor(() => expect(ends).toHaveLength(2));
});

test("a tenant whose measurements hang holds up no other tenant's", async () => {
  const begun = [];
  const lane = laneOf((key) => new Promise(() => begun.push(key)));
  for (let index = 0; index < 20; index++) lane.ask(`a/${index}`);
  lane.ask('b/one');
  await vi.waitFor(() => expect(begun).toEqual(['a/0', 'b/one']));
});

test('a measurement that fails is tried again', async () => {
  const measure = vi.fn().mockRejectedValueOnce(new Error('unreachable')).mockResolvedValue(undefined);
  laneOf(measure).ask('a/one');
  await vi.waitFor(() => expect(measure).toHaveBeenCalledTimes(2));
});

test('requests beyond the burst wait for the rate', async () => {
  const pace = pacer({ requestsPerSecond: 100, burst: 10 }, childOf().signal);
  const began = performance.now();
  await Promise.all(Array.from({ length: 30 }, pace));
  expect(performance.now() - began).toBeGreaterThan(180);
});
