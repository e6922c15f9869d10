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
