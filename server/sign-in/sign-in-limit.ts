import { LRUCache } from 'lru-cache';
import { AppError, isAppError } from '@/lib/errors';
import { networkOf } from '../http/proxy';
import { requestScope } from '../process/request-scope';

const WINDOW_MS = 60_000;
/** Generous, since an office signs in from one address. */
const MAX_ATTEMPTS = 120;
const MAX_FAILURES = 20;
const MAX_CLIENTS = 50_000;

/** Limits sign-in by client address, on this replica. */
export class SignInLimit {
  private readonly counts = new LRUCache<string, { attempts: number; failures: number }>({
    max: MAX_CLIENTS,
    ttl: WINDOW_MS,
  });

  async attempt<T>(signIn: () => Promise<T>): Promise<T> {
    const client = networkOf(requestScope.getStore()?.client ?? '');
    const count = this.counts.get(client) ?? { attempts: 0, failures: 0 };
    if (count.attempts++ === 0) this.counts.set(client, count);
    if (count.attempts > MAX_ATTEMPTS || count.failures >= MAX_FAILURES) {
      const retryAfter = Math.max(1, Math.ceil(this.counts.getRemainingTTL(client) / 1000));
      const message = `There have been too many attempts to sign in from your address. Try again in ${retryAfter} s.`;
      throw new AppError('TooManyRequests', message, { retryAfter });
    }
    return signIn().catch((error: unknown) => {
      if (isAppError(error, 'Unauthenticated')) count.failures++;
      throw error;
    });
  }
}
