import { z } from 'zod';
import { namedObject } from '../named-object';

export const resolvedUrlSchema = namedObject('ResolvedUrl', {
  /** What the operator uses. Null where it cannot parse what was written. */
  url: z.string().nullable(),
  written: z.string(),
  /** The Endpoint's field that supplied it, such as `spec.externalEndpoint`. */
  field: z.string(),
});
export type ResolvedUrl = z.infer<typeof resolvedUrlSchema>;
