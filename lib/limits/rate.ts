import type { Room } from './room';

/* The request rate. Times are in milliseconds, and rates in requests a second. */

/** How often a busy replica tells the others of its rate. They believe it for twice as long. */
export const TELL_RATE_MS = 3_000;
/** A replica that lets through less than this part of the limit is not busy. */
export const BUSY_SHARE = 0.1;
/** Reads and deletes may wait longer than writes, so a flood of writes slows them and never keeps them out. */
export const MAX_WAIT_MS = { write: 1_000, other: 20_000 };
/** After a pause, this many requests pass at once, or a second's worth if that is more. */
const LEAST_BURST = 30;

/** A limit that cannot be read is taken for the lowest that it could be. */
export const readableRate = (limit: number): number => (Number.isNaN(limit) ? 1 : limit);

export const otherRates = ({ rates }: Room, replica: string, now: number): Room['rates'] =>
  rates.filter((each) => each.replica !== replica && now - each.at < 2 * TELL_RATE_MS);

/** What the other replicas leave of the limit, and at least an equal part. */
export function shareOf(limit: number, others: Room['rates']): number {
  return Math.max(limit / (others.length + 1), limit - others.reduce((sum, { rate }) => sum + rate, 0));
}

/** A token bucket that can go into debt, which is the line of requests that wait. */
export class Bucket {
  private tokens = Infinity;
  private at = -Infinity;

  /** Takes a turn and gives the time until it comes. If that is over `maxWait`, it takes none. */
  take(rate: number, maxWait: number, now: number): { wait: number; isTaken: boolean } {
    this.tokens = Math.min(Math.max(rate, LEAST_BURST), this.tokens + ((now - this.at) / 1000) * rate);
    this.at = now;
    const wait = Math.max(0, ((1 - this.tokens) / rate) * 1000);
    const isTaken = wait <= maxWait;
    if (isTaken) this.tokens--;
    return { wait, isTaken };
  }
}
