import { messageOf } from '@/lib/errors';
import { WorkQueue } from '../kube/queue';
import { log } from '../process/log';
import { sleep } from '../process/timing';

interface Rate {
  requestsPerSecond: number;
  /** How many requests may leave at once after a quiet time. */
  burst: number;
}

export interface Budget extends Rate {
  /** From being asked to beginning, so that a run of writes shares one measurement. */
  settleMs: number;
  /** A control plane rests this long between measurements, or this many times what the last one took if that is longer. */
  rest: { ms: number; times: number };
}

/** Resolves when the budget has room for one more request. */
export type Pace = () => Promise<void>;

export function pacer({ requestsPerSecond, burst }: Rate, signal: AbortSignal): Pace {
  const stepMs = 1000 / requestsPerSecond;
  let paidUntil = -Infinity;
  return async () => {
    const now = performance.now();
    paidUntil = Math.max(paidUntil, now - burst * stepMs) + stepMs;
    if (paidUntil > now) await sleep(paidUntil - now, signal);
  };
}

const AT_ONCE = { all: 4, ofOneTenant: 1 };
const RETRIES = 3;

/** Runs measurements within a budget of requests. Tenants take turns, so that one's backlog delays only its own. */
export class Lane {
  private readonly queue: WorkQueue;
  /** Those that have been asked for and have not begun. */
  private readonly asked = new Set<string>();
  /** Those that are waiting, being measured or resting, with how often in a row each has failed. */
  private readonly busy = new Map<string, number>();
  private readonly pace: Pace;

  constructor(
    private readonly budget: Budget,
    private readonly work: { tenantOf(key: string): string; measure(key: string, pace: Pace): Promise<void> },
    private readonly signal: AbortSignal,
  ) {
    this.pace = pacer(budget, signal);
    const share = { groupOf: work.tenantOf, concurrency: AT_ONCE.ofOneTenant };
    this.queue = new WorkQueue('measuring', (key) => this.take(key), { signal, concurrency: AT_ONCE.all, share });
  }

  /** A measurement begins after this call, however many are under way. */
  ask(key: string): void {
    this.asked.add(key);
    if (this.busy.has(key)) return;
    this.busy.set(key, 0);
    void sleep(this.budget.settleMs, this.signal).then(() => this.queue.add(key));
  }

  private async take(key: string): Promise<number | void> {
    if (!this.asked.delete(key)) return void this.busy.delete(key);
    const began = performance.now();
    let failures = 0;
    await this.work.measure(key, this.pace).catch((error: unknown) => {
      failures = (this.busy.get(key) ?? 0) + 1;
      if (failures <= RETRIES) this.asked.add(key);
      else if (failures === RETRIES + 1) log.warn('cannot measure a control plane', { key, cause: messageOf(error) });
    });
    this.busy.set(key, failures);
    const { ms, times } = this.budget.rest;
    return Math.max(ms * 2 ** Math.min(failures, RETRIES), times * (performance.now() - began));
  }
}
