import { messageOf } from '@/lib/errors';
import { median, ms } from '../fleet/measure';

export const ROUNDS = 3;
const TIMES_FASTER = 100;

/** An entry that cannot be timed here, with the reason. */
export interface Untimed {
  untimed: string;
}

export interface Timing {
  /** Such as `read, member` or `dry run`. */
  how: string;
  time: number;
  /** Only paged reads have this, and only they have a target. */
  afterChange?: number;
}

export type Result = { name: string } & (Timing | Untimed | { failed: string });

/** The median of what a round gives. */
export async function medianOf(round: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < ROUNDS) times.push(await round());
  return median(times);
}

/** Measures the entries of a table in turn. One that fails, or is refused, has no time. */
export async function measureEach<Entry extends object>(
  entries: [name: string, entry: Entry | Untimed][],
  measure: (name: string, entry: Entry) => Promise<Timing[]>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [name, entry] of entries) {
    const outcomes =
      'untimed' in entry
        ? [entry]
        : await measure(name, entry).catch((error: unknown) => [{ failed: messageOf(error) }]);
    results.push(...outcomes.map((outcome) => ({ name, ...outcome })));
    // Progress goes to standard error, so that standard output holds only the ranking.
    const times = outcomes.map((each) => ('time' in each ? ms(slowest(each)) : Object.values(each).join()));
    console.error(`${name}: ${times.join(', ')}`);
  }
  return results;
}

const slowest = ({ time, afterChange = 0 }: Timing): number => Math.max(time, afterChange);

/** The slowest first. With `hasTarget`, it ends with the paged reads that miss it. */
export function printRanking(results: Result[], baseline: number, hasTarget: boolean): void {
  const timings = results.filter((each) => 'time' in each).toSorted((a, b) => slowest(b) - slowest(a));
  const print = (rows: typeof timings): void => {
    console.log(`${'Median'.padStart(8)}${'After a change'.padStart(16)}${'Times faster'.padStart(14)}  How`);
    for (const row of rows) {
      const [changed, ratio] = [row.afterChange === undefined ? '' : ms(row.afterChange), baseline / slowest(row)];
      const figures = ms(row.time).padStart(8) + changed.padStart(16) + ratio.toFixed(ratio < 10 ? 1 : 0).padStart(14);
      console.log(`${figures}  ${row.how.padEnd(27)}${row.name}`);
    }
  };
  print(timings);
  for (const each of results) if ('untimed' in each) console.log(`Not timed: ${each.name}. ${each.untimed}`);
  for (const each of results) if ('failed' in each) console.log(`FAILED: ${each.name}. ${each.failed}`);
  if (!hasTarget) return;
  const paged = timings.filter(({ afterChange }) => afterChange !== undefined);
  const misses = paged.filter((each) => slowest(each) * TIMES_FASTER > baseline);
  const target = `${TIMES_FASTER} times faster than kubectl, which is ${ms(baseline / TIMES_FASTER)}`;
  console.log(`\n${misses.length} of ${paged.length} timings of paged reads miss the target of ${target}.`);
  if (misses.length > 0) print(misses);
}
