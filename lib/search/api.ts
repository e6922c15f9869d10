import { z } from 'zod';
import { controlPlaneParams } from '../control-planes/requests';

export const RESULT_KINDS = ['page', 'control-plane', 'tenant', 'class', 'type'] as const;
export type ResultKind = (typeof RESULT_KINDS)[number];

export const MAX_QUERY_LENGTH = 400;

export interface Result {
  kind: ResultKind;
  name: string;
  /** What tells it from others of its name. */
  detail?: string;
  href: string;
}

export interface SearchReply {
  items: Result[];
  /** Why some results may be missing. */
  problems: string[];
}

export const globalSearchQuery = z.object({
  q: z.string().max(MAX_QUERY_LENGTH).default(''),
  kinds: z
    .string()
    .transform((kinds) => kinds.split(','))
    .pipe(z.array(z.enum(RESULT_KINDS)))
    .optional(),
  /* The control plane whose types are searched. */
  ...controlPlaneParams.partial().shape,
});
