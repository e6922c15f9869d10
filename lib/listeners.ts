/** Those who want to hear of one kind of change. They are called at once, in the order that they were added. */
export class Listeners<Args extends unknown[] = []> {
  private readonly all = new Set<(...args: Args) => unknown>();

  get size(): number {
    return this.all.size;
  }

  /** Until the signal aborts, or else for good. */
  add(listener: (...args: Args) => unknown, signal?: AbortSignal): void {
    if (signal?.aborted) return;
    this.all.add(listener);
    signal?.addEventListener('abort', () => this.all.delete(listener), { once: true });
  }

  emit(...args: Args): void {
    for (const listener of this.all) listener(...args);
  }
}
