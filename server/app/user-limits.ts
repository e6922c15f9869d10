import { AppError } from '@/lib/errors';
import { KeyedLimit } from '../process/keyed-limit';

/** What one user may have under way on one replica. Requests past `atOnce` wait, and those past `waiting` are refused. */
export const LANES = {
  read: { atOnce: 32, waiting: 500, what: 'requests' },
  write: { atOnce: 16, waiting: 500, what: 'changes' },
  file: { atOnce: 1, waiting: 3, what: 'imports or exports' },
  snapshot: { atOnce: 2, waiting: 2, what: 'downloads or uploads of snapshots' },
  stream: { atOnce: 256, waiting: 0, what: 'streams of notices' },
};

export type Lane = keyof typeof LANES;

/** Keeps one user's load from becoming everyone's. It goes by name, since a user may have any number of tokens. */
export class UserLimits {
  private readonly limits = new Map<Lane, KeyedLimit>();

  /** Resolves when it is the request's turn, to the way to end that. */
  enter(user: string, lane: Lane): Promise<() => void> {
    const { atOnce, waiting, what } = LANES[lane];
    const limit = this.limits.get(lane) ?? new KeyedLimit(atOnce);
    this.limits.set(lane, limit);
    if (limit.sizeOf(user) >= atOnce + waiting) {
      const message = `You have ${atOnce + waiting} ${what} under way, which is the limit for one user. Try again when one has ended.`;
      throw new AppError('TooManyRequests', message, { retryAfter: 1 });
    }
    return new Promise((begin) => void limit.run(user, () => new Promise<void>((end) => begin(end))));
  }
}
