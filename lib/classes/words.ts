import { formatDuration } from '../duration';
import type { ClassView } from './api';

type Lifetimes = Pick<ClassView, 'defaultLifetime' | 'maxLifetime' | 'maxIdle'>;

/** What becomes of a new control plane of a class if its form gives no expiry. */
export function withoutExpiry({ defaultLifetime, maxLifetime, maxIdle }: Lifetimes = {}): string {
  const seconds = Math.min(defaultLifetime ?? Infinity, maxLifetime ?? Infinity);
  const ends = [
    Number.isFinite(seconds) && `after ${formatDuration(seconds)}`,
    maxIdle && `after ${formatDuration(maxIdle)} without use`,
  ].filter(Boolean);
  return ends.length > 0 ? `its class expires it ${ends.join(', or ')}` : 'it stays until someone deletes it';
}
