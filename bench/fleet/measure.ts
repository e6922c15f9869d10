import { cpus, totalmem } from 'node:os';

/* Timing, and the table of results. */

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Runs one after another, and resolves to what each gave. */
export async function repeat(count: number, sample: (index: number) => Promise<number>): Promise<number[]> {
  const samples: number[] = [];
  for (let index = 0; index < count; index++) samples.push(await sample(index));
  return samples;
}

export function percentile(samples: number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(samples.length * share) - 1] ?? NaN;
}

export const median = (samples: number[]): number => percentile(samples, 0.5);
export const ms = (value: number): string =>
  value < 1000 ? `${value.toFixed(value < 10 ? 1 : 0)} ms` : `${(value / 1000).toFixed(1)} s`;
export const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;

/** One line. The targets are those for 10,000 control planes, whatever the size. */
export function report(work: string, result: string, target?: [text: string, isMet: boolean]): void {
  const verdict = target ? `${target[1] ? 'met ' : 'MISS'}  ${target[0]}` : '';
  console.log(`${work.padEnd(46)}${result.padEnd(38)}${verdict}`.trimEnd());
}

export function reportFaster(work: string, time: number, baseline: number, times: number): void {
  const ratio = baseline / time;
  report(work, `${ms(time)}, ${ratio.toFixed(1)} times faster`, [`${times} times faster`, ratio >= times]);
}

export function reportWithin(work: string, time: number, baseline: number, times: number): void {
  const ratio = time / baseline;
  report(work, `${ms(time)}, ${ratio.toFixed(2)} times as long`, [`within ${times} times`, ratio <= times]);
}

export function reportUnder(work: string, time: number, limit: number): void {
  report(work, ms(time), [ms(limit), time <= limit]);
}

export function describeMachine(): string {
  return `${cpus().length} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`;
}
