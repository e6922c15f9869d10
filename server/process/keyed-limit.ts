import pLimit, { type LimitFunction } from 'p-limit';

/** A limit on work under way for each key, such as a user. A key with no work takes no room. */
export class KeyedLimit {
  private readonly lines = new Map<string, { limit: LimitFunction; size: number }>();

  constructor(private readonly atOnce: number) {}

  /** How much of the key's work is running or waiting. */
  sizeOf(key: string): number {
    return this.lines.get(key)?.size ?? 0;
  }

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const line = this.lines.get(key) ?? { limit: pLimit(this.atOnce), size: 0 };
    this.lines.set(key, line);
    line.size++;
    try {
      return await line.limit(work);
    } finally {
      if (--line.size === 0) this.lines.delete(key);
    }
  }
}
