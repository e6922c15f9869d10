import { createHash, timingSafeEqual } from 'node:crypto';

/** In hexadecimal. */
export const sha256 = (content: string): string => createHash('sha256').update(content).digest('hex');

/** It takes as long wherever the two differ, so that a secret cannot be guessed a character at a time. */
export function isSameSecret(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));
}
