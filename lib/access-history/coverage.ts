import { z } from 'zod';
import { jsonFormat } from '../state';
import { KEPT_MS } from './ledger';
import { earlierOf, isoTime, laterOf } from './words';

const MAX_GAPS = 500;

const coverageSchema = z.object({
  since: z.string(),
  /** Every change up to this time is in the ledgers, but for the gaps. */
  storedUntil: z.string().optional(),
  /** When nobody was watching, oldest first. */
  gaps: z.array(z.object({ from: z.string(), until: z.string() })),
});
/** For which times the ledgers can be believed. */
export type Coverage = z.infer<typeof coverageSchema>;

export const COVERAGE_FORMAT = jsonFormat({ record: 'access-coverage', version: '1' }, 'coverage', coverageSchema);

/** A time in which changes went unseen. Without `from`, it reaches back to the start of the recording. */
export interface Gap {
  from?: string;
  until: string;
}

/** The first gap of all ends when the recording begins. */
export function withProgress(
  stored: Coverage | undefined,
  gaps: Gap[],
  storedUntil: string | undefined,
  now: number,
): Coverage {
  const since = stored?.since ?? gaps[0]?.until ?? isoTime(now);
  const added = gaps.map(({ from, until }) => ({ from: laterOf(since, from), until }));
  const merged: Coverage['gaps'] = [];
  for (const gap of [...(stored?.gaps ?? []), ...added]) {
    if (gap.until <= gap.from || gap.until < isoTime(now - KEPT_MS)) continue;
    const last = merged.at(-1);
    if (last && gap.from <= last.until)
      Object.assign(last, { from: earlierOf(last.from, gap.from), until: laterOf(last.until, gap.until) });
    else merged.push({ ...gap });
  }
  // The oldest become one long gap, which claims less than is known and never more.
  const [oldest] = merged;
  const kept = merged.slice(-MAX_GAPS);
  if (oldest && kept[0]) kept[0].from = oldest.from;
  return { since, storedUntil: laterOf(stored?.storedUntil, storedUntil), gaps: kept };
}
