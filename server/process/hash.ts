import { createHash, timingSafeEqual } from 'node:crypto';

/** In hexadecimal. */
export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

/** Whether `hash` is the `sha256` of `secret`. It takes as long wherever they differ. */
export function isHashOf(secret: string, hash: string): boolean {
  const [known, given] = [Buffer.from(hash), Buffer.from(sha256(secret))];
  return known.length === given.length && timingSafeEqual(known, given);
}

/** It takes as long wherever the two differ, so that a secret cannot be guessed a character at a time. */
export function isSameSecret(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));
}
