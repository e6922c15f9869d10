import { LONGEST_KEEP } from '../schemas/lifetime';

export interface Extension {
  expiresIn?: number;
  keepFor?: number;
}

/**
 * The edit that keeps a control plane for `seconds` from now, where its next expiry is sooner than that. It never gives
 * it an expiry of its own, nor brings one forward. An unreadable one, which is NaN, is replaced.
 */
export function editThatExtends(
  ownExpiry: number | undefined,
  hasIdleLimit: boolean,
  seconds: number,
  now: number,
): Extension {
  if (ownExpiry === undefined || ownExpiry > now + seconds * 1000) return { keepFor: seconds };
  return { expiresIn: seconds, keepFor: hasIdleLimit ? Math.min(seconds, LONGEST_KEEP) : undefined };
}
