import { LONGEST_KEEP } from '../schemas/lifetime';

/** The edit that keeps a control plane for `seconds` from now. It never gives it an expiry, nor brings one forward. */
export function editThatExtends(
  ownExpiresAt: string | undefined,
  hasIdleLimit: boolean,
  seconds: number,
  now: number,
): { expiresIn?: number; keepFor?: number } {
  if (!ownExpiresAt || Date.parse(ownExpiresAt) > now + seconds * 1000) return { keepFor: seconds };
  return { expiresIn: seconds, keepFor: hasIdleLimit ? Math.min(seconds, LONGEST_KEEP) : undefined };
}
