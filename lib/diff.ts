import { diffLines } from 'diff';
import { z } from 'zod';
import { namedObject } from './named-object';

export const diffLineSchema = namedObject('DiffLine', { sign: z.enum(['+', '-', ' ']), text: z.string() });
export type DiffLine = z.infer<typeof diffLineSchema>;

/** Past this many changed lines, the two texts are shown whole instead of being aligned. */
const MAX_EDITS = 1_000;

export function diffOf(before: string, after: string): DiffLine[] {
  const parts = diffLines(before, after, { maxEditLength: MAX_EDITS }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.flatMap(({ value, added, removed }) =>
    value
      .split('\n')
      .slice(0, -1)
      .map((text): DiffLine => ({ sign: added ? '+' : removed ? '-' : ' ', text })),
  );
}
