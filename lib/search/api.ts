import { z } from 'zod';
import { controlPlaneParams } from '../control-planes/requests';
import { namedObject } from '../named-object';

export const RESULT_KINDS = ['page', 'control-plane', 'tenant', 'class', 'type'] as const;
export type ResultKind = (typeof RESULT_KINDS)[number];

export const MAX_QUERY_LENGTH = 400;

const resultSchema = namedObject('Result', {
  kind: z.enum(RESULT_KINDS),
  name: z.string(),
  /** What tells it from others of its name. */
  detail: z.string().optional(),
  href: z.string(),
  /** The query is its whole name, or a short name. These come first. */
  exact: z.boolean(),
});
export type Result = z.infer<typeof resultSchema>;

export const searchReplySchema = namedObject('SearchReply', {
  items: z.array(resultSchema),
  /** Why some results may be missing. */
  problems: z.array(z.string()),
});
export type SearchReply = z.infer<typeof searchReplySchema>;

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
