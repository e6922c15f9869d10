import { warning, type Check } from '../status/api';

/* When the entries that wait in the cluster go to the store, and how many may wait. */

/** A record of waiting entries, by its compressed size. */
export interface Waiting {
  bytes: number;
  createdAt: number;
}

/** Entries gather for this long, so that many share one write to the store. */
const GATHER_MS = 15_000;
const PROMPT_BYTES = 128 * 1024;
/** Entries that have waited this long are held up by the store, or by the lack of a leader. */
export const STUCK_MS = 120_000;
const MOST_STUCK_BYTES = 2 ** 20;
const MOST_BYTES = 16 * 2 ** 20;

const bytesOf = (records: Waiting[]): number => records.reduce((sum, { bytes }) => sum + bytes, 0);
const ageOf = (records: Waiting[], now: number): number =>
  records.reduce((oldest, { createdAt }) => Math.max(oldest, now - createdAt), 0);

/** In milliseconds. Zero means now. */
export function dueIn(records: Waiting[], now: number): number {
  return bytesOf(records) > PROMPT_BYTES ? 0 : Math.max(0, GATHER_MS - ageOf(records, now));
}

/** The small limit binds only while nothing leaves, so a burst loses nothing to a store that works. */
export function isFull(records: Waiting[], now: number): boolean {
  return bytesOf(records) > (ageOf(records, now) > STUCK_MS ? MOST_STUCK_BYTES : MOST_BYTES);
}

export function backlogCheck(stuck: Waiting[]): Check[] {
  if (stuck.length === 0) return [];
  const since = new Date(stuck.reduce((oldest, { createdAt }) => Math.min(oldest, createdAt), Infinity)).toISOString();
  const outcome = warning(
    `Activity has been waiting for the store since ${since}. Once 1 MiB of a tenant's is waiting, further entries are only counted and logged.`,
    'See the checks of the store and its key. A bucket must allow s3:ListBucket. The log of the leader has the cause, as "storing activity failed".',
  );
  return [{ id: 'activity-store', title: 'Storing activity', ...outcome }];
}
