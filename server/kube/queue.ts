import { messageOf } from '@/lib/errors';
import { KeyQueue } from '@/lib/kube/key-queue';
import { log } from '../process/log';
import { requestScope } from '../process/request-scope';
import { backoff } from '../process/timing';
import { isKubeError } from './errors';

/** Resolves to a number of milliseconds to be called again after, or to nothing. */
export type Reconcile = (key: string) => Promise<number | void>;

interface Options {
  signal: AbortSignal;
  concurrency: number;
  /** Holds each group of keys, such as one organisation's, to a part of the concurrency. */
  share?: { groupOf(key: string): string; concurrency: number };
  /** Told of a lasting failure, in place of the log. */
  report?(key: string, error: unknown): void;
}

const MAX_BACKOFF_MS = 15_000;
/** How long reconciles that need no I/O may follow one another before requests get their turn. */
const SLICE_MS = 5;

/** Runs `reconcile` for each key that is added, never twice at once for one key, and again if it throws. */
export class WorkQueue {
  private readonly waiting = new KeyQueue();
  private readonly running = new Set<string>();
  private readonly addedWhileRunning = new Set<string>();
  private readonly groups = new Map<string, { running: number; held: KeyQueue }>();
  private readonly failures = new Map<string, number>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private isScheduled = false;
  private sliceBegan = 0;

  constructor(
    private readonly name: string,
    private readonly reconcile: Reconcile,
    private readonly options: Options,
  ) {
    options.signal.addEventListener('abort', () => this.timers.forEach(clearTimeout), { once: true });
  }

  add(key: string): void {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    (this.running.has(key) ? this.addedWhileRunning : this.waiting).add(key);
    this.schedule();
  }

  /** In a later turn of the event loop, so that every listener of a change has run before a reconcile reads the store. */
  private schedule(): void {
    if (this.isScheduled || this.waiting.size === 0) return;
    this.isScheduled = true;
    // The work is not that of the request which happened to add a key, and must not be logged under its id.
    requestScope.exit(setImmediate, () => {
      this.isScheduled = false;
      this.sliceBegan = performance.now();
      this.drain();
    });
  }

  private drain(): void {
    while (!this.options.signal.aborted && this.running.size < this.options.concurrency) {
      const key = this.waiting.take();
      if (key === undefined) return;
      const leave = this.enterGroup(key);
      if (!leave) continue;
      this.running.add(key);
      void this.process(key, leave);
    }
  }

  /** Undefined if the key's group is full. It is then held until one of that group ends. */
  private enterGroup(key: string): (() => void) | undefined {
    const { share } = this.options;
    if (!share) return () => undefined;
    const name = share.groupOf(key);
    const group = this.groups.get(name) ?? { running: 0, held: new KeyQueue() };
    this.groups.set(name, group);
    if (group.running === share.concurrency) return void group.held.add(key);
    group.running++;
    return () => {
      // The last to end lets all go, since those let go before it may have changed group or been taken already.
      const isLast = --group.running === 0;
      for (let next = group.held.take(); next !== undefined; next = isLast ? group.held.take() : undefined)
        this.add(next);
      if (isLast) this.groups.delete(name);
    };
  }

  private report(key: string, error: unknown): void {
    if (this.options.report) this.options.report(key, error);
    else log.warn(`${this.name} failed, and will retry`, { key, cause: messageOf(error) });
  }

  private async process(key: string, leave: () => void): Promise<void> {
    let delay: number | void;
    try {
      delay = await this.reconcile(key);
      this.failures.delete(key);
    } catch (error) {
      const failures = this.failures.get(key) ?? 0;
      this.failures.set(key, failures + 1);
      delay = backoff(failures, MAX_BACKOFF_MS);
      // A conflict means only that the cache was behind.
      const worthSaying = !this.options.signal.aborted && !isKubeError(error, 409) && failures % 10 === 1;
      if (worthSaying) this.report(key, error);
    }
    this.running.delete(key);
    leave();
    if (this.addedWhileRunning.delete(key)) this.waiting.add(key);
    else if (delay !== undefined && !this.options.signal.aborted) {
      this.timers.set(
        key,
        setTimeout(() => this.add(key), delay),
      );
    }
    if (performance.now() - this.sliceBegan < SLICE_MS) this.drain();
    else this.schedule();
  }
}
