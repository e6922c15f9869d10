import { LRUCache } from 'lru-cache';
import { isOutage } from '../kube/errors';
import { atMost } from '../process/lru';

/** No answer about a user outlives this, whatever happens. */
const MAX_AGE_MS = 60_000;

interface Asked<T> {
  askedAt: number;
  value: T;
}

interface Entry<T> {
  answered?: Asked<T>;
  pending?: Asked<Promise<T>>;
}

const isUsable = <T>(asked: Asked<T> | undefined): asked is Asked<T> =>
  asked !== undefined && performance.now() - asked.askedAt < MAX_AGE_MS;

/** The API server's recent answers. Callers who ask the same thing at once share one request. */
export class ReviewCache<T> {
  private readonly entries: LRUCache<string, Entry<T>>;

  constructor(max: number) {
    this.entries = new LRUCache(atMost(max));
  }

  forget(key: string): void {
    this.entries.delete(key);
  }

  /** The answer, if a fresh one is at hand. */
  known(key: string, isFresh: (askedAt: number) => boolean): T | undefined {
    const answered = this.entries.get(key)?.answered;
    return isUsable(answered) && isFresh(answered.askedAt) ? answered.value : undefined;
  }

  /** While the API server is away, an answer under a minute old stands in for the one that `isFresh` wants. */
  async get(key: string, isFresh: (askedAt: number) => boolean, ask: () => Promise<T>): Promise<T> {
    const entry = this.entries.get(key) ?? {};
    this.entries.set(key, entry);
    for (const asked of [entry.answered, entry.pending]) {
      if (isUsable<T | Promise<T>>(asked) && isFresh(asked.askedAt)) return asked.value;
    }

    const askedAt = performance.now();
    entry.pending = {
      askedAt,
      value: ask()
        .then((value) => {
          if (askedAt >= (entry.answered?.askedAt ?? 0)) entry.answered = { askedAt, value };
          return value;
        })
        .catch((error: unknown) => {
          if (isOutage(error) && isUsable(entry.answered)) return entry.answered.value;
          throw error;
        })
        .finally(() => {
          if (entry.pending?.askedAt === askedAt) entry.pending = undefined;
        }),
    };
    return entry.pending.value;
  }
}
