import { setImmediate } from 'node:timers/promises';
import { expect, it, onTestFinished, test } from 'vitest';
import { WorkQueue } from './queue';

function queueOf(reconcile) {
  const life = new AbortController();
  onTestFinished(() => life.abort());
  return new WorkQueue('test', reconcile, { signal: life.signal, concurrency: 2 });
}

it('lets the event loop turn during a long pass that needs no I/O', async () => {
  let done = 0;
  const queue = queueOf(async () => {
    for (const until = performance.now() + 1; performance.now() < until;);
    done++;
  });
  for (let key = 0; key < 100; key++) queue.add(String(key));
  while (done === 0) await setImmediate();
  expect(done).toBeLessThan(100);
  await expect.poll(() => done).toBe(100);
});

it('runs a key that is added while it runs once more, afterwards', async () => {
  const runs = [];
  const queue = queueOf(() => new Promise((finish) => runs.push(finish)));
  queue.add('a');
  await expect.poll(() => runs).toHaveLength(1);
  queue.add('a');
  queue.add('a');
  await setImmediate();
  expect(runs).toHaveLength(1);
  runs[0]();
  await expect.poll(() => runs).toHaveLength(2);
});

test('a group that fills its share leaves the others their turn, and loses none of its own keys', async () => {
  const life = new AbortController();
  const started = [];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const reconcile = async (key) => void (started.push(key), key.startsWith('a') && (await released));
  const share = { groupOf: (key) => key[0], concurrency: 2 };
  const queue = new WorkQueue('testing', reconcile, { signal: life.signal, concurrency: 3, share });
  const large = Array.from({ length: 20 }, (_, index) => `a${index}`);
  for (const key of [...large, 'b0']) queue.add(key);

  await expect.poll(() => started).toEqual(['a0', 'a1', 'b0']);
  release();
  await expect.poll(() => started.toSorted()).toEqual([...large, 'b0'].sort());
  life.abort();
});
