import { expect, test } from 'vitest';
import { runModel } from './model/run';

/*
 * Random sequences of Planedeck's operations, by several people, on real API servers. After each step nothing may have
 * been erased or opened beyond the plan, nobody may have seen another tenant's names, and every job must have ended.
 * What passed its preview must not be refused, unless someone has changed something in between.
 * `npm run test:model` sets these two variables for a long run.
 */

const SEEDS = (process.env.PLANEDECK_MODEL_SEEDS ?? '1').split(',').map(Number);
const OPERATIONS = Number(process.env.PLANEDECK_MODEL_OPERATIONS ?? 60);

test.each(SEEDS)(
  'nothing happens beyond the plan, with the seed %i',
  async (seed) => {
    const tally = await runModel(seed, OPERATIONS);
    console.log(
      [...tally]
        .map(([outcome, times]) => `${outcome} ${times}`)
        .sort()
        .join('\n'),
    );
    // A run in which nearly everything is refused would prove nothing.
    const done = [...tally].filter(([outcome]) => outcome.endsWith('done'));
    expect(done.reduce((sum, [, times]) => sum + times, 0)).toBeGreaterThan(OPERATIONS / 2);
  },
  OPERATIONS * 10_000,
);
