import pLimit from 'p-limit';
import { setMaxListeners } from 'node:events';
import { setTimeout } from 'node:timers/promises';

/** Resolves early, and quietly, when the signal aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(ms, undefined, { signal }).catch(() => undefined);
}

/** Exponential, with jitter so that replicas do not retry in step. */
export function backoff(failures: number, maxMs: number): number {
  return Math.min(maxMs, 200 * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** The longer it has waited, the less often it asks. */
export async function waitUntil(
  what: string,
  check: () => boolean | Promise<boolean>,
  { timeoutMs = 60_000, signal }: { timeoutMs?: number; signal?: AbortSignal } = {},
): Promise<void> {
  const began = Date.now();
  while (!(await check())) {
    signal?.throwIfAborted();
    const waitedMs = Date.now() - began;
    if (waitedMs > timeoutMs) throw new Error(`Gave up after ${timeoutMs / 1000} s waiting for ${what}.`);
    await sleep(Math.min(250, Math.max(50, waitedMs / 20)), signal);
  }
}

/** A controller that aborts with any parent. `AbortSignal.any` would do, but on Node 20 it leaks with a lasting parent. */
export function childOf(...parents: AbortSignal[]): AbortController {
  const child = new AbortController();
  setMaxListeners(0, child.signal);
  for (const parent of parents)
    if (parent.aborted) child.abort();
    else parent.addEventListener('abort', () => child.abort(), { once: true, signal: child.signal });
  return child;
}

/** Like `Promise.all` over a map, with only so many under way at once. */
export function mapAtOnce<Item, Result>(
  atOnce: number,
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(atOnce);
  return Promise.all(items.map((item) => limit(work, item)));
}

/** Like `Promise.all`, but it fails only once all have ended, so that nothing is still being written afterwards. */
export async function allFinished<Result>(work: Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
