import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { KubeError } from '../kube/errors';
import { ReviewCache } from './review-cache';

beforeEach(() => void vi.useFakeTimers({ toFake: ['performance', 'setTimeout'] }));
afterEach(() => void vi.useRealTimers());

const failsAfter = (ms, status) => () =>
  new Promise((_, reject) => setTimeout(reject, ms, new KubeError('user', status, {})));

it('stands in during an outage for a minute and no longer, however requests overlap', async () => {
  const answers = new ReviewCache(10);
  await answers.get(
    'key',
    () => false,
    async () => 'allowed',
  );
  const outcomes = [];
  for (let second = 0; second < 90; second += 6) {
    outcomes.push(answers.get('key', () => false, failsAfter(10_000, 0)).catch(() => 'unavailable'));
    await vi.advanceTimersByTimeAsync(6_000);
  }
  await vi.runAllTimersAsync();
  expect(await Promise.all(outcomes)).toEqual([...Array(9).fill('allowed'), ...Array(6).fill('unavailable')]);
});

it('shares one request, and does not stand in for a refusal', async () => {
  const answers = new ReviewCache(10);
  const ask = vi.fn(async () => 'allowed');
  await Promise.all([1, 2, 3].map(() => answers.get('key', () => true, ask)));
  expect(ask).toHaveBeenCalledOnce();
  const refused = answers.get('key', () => false, failsAfter(1, 401)).catch(({ status }) => status);
  await vi.runAllTimersAsync();
  expect(await refused).toBe(401);
});
