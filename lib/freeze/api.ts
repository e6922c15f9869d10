import { z } from 'zod';

export const MAX_REASON = 500;

export const freezeRequest = z.strictObject({
  /** The control plane's members read it, also in a terminal. */
  reason: z
    .string()
    .trim()
    .min(1, 'must say why, since the members of the control plane will read it')
    .max(MAX_REASON)
    .regex(
      /^[^\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069]*$/u,
      'must be one line of text, without control characters',
    ),
});
export type FreezeRequest = z.infer<typeof freezeRequest>;
