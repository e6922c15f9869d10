import { LRUCache } from 'lru-cache';
import { isOutage } from '../kube/errors';

/** No answer about a user outlives this, whatever happens. */
const MAX_AGE_MS = 60_000;

interface Entry<T> {
  askedAt: number;
  value: Promise<T>;
}

/** The API server's recent answers. Callers who ask the same thing at once share one request. */
export class Answers<T> {
  private readonly entries: LRUCache<string, Entry<T>>;

  constructor(max: number) {
    this.entries = new LRUCache({ max });
  }

  /** While the API server is away, an answer under a minute old stands in for the one that `isFresh` wants. */
  get(key: string, isFresh: (askedAt: number) => boolean, ask: () => Promise<T>): Promise<T> {
    const isUsable = (entry: Entry<T> | undefined): entry is Entry<T> =>
      entry !== undefined && performance.now() - entry.askedAt < MAX_AGE_MS;
    const known = this.entries.get(key);
    if (isUsable(known) && isFresh(known.askedAt)) return known.value;

    const entry: Entry<T> = {
      askedAt: performance.now(),
      value: ask().catch((error: unknown) => {
        const fallback = isOutage(error) && isUsable(known) ? known : undefined;
        if (this.entries.peek(key) === entry) this.entries.set(key, fallback);
        if (fallback) return fallback.value;
        throw error;
      }),
    };
    this.entries.set(key, entry);
    return entry.value;
  }
}
