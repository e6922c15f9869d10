import { parseArgs } from 'node:util';
import { chromium } from '@playwright/test';
import type { Route } from '@/lib/contract/client';
import { CALLS } from './everything/calls';
import { COMMANDS, timeCommand } from './everything/commands';
import { TOKENS, withLab, type Lab } from './everything/lab';
import { everyPage, openTimingTab, timePage } from './everything/pages';
import { measureEach, medianOf, printRanking, type Result, type Untimed } from './everything/results';
import { timeCall, type Sample } from './everything/time-calls';
import { kubectl } from './fleet/baselines';
import { PER_NAMESPACE } from './fleet/load';
import { describeMachine, ms, timed } from './fleet/measure';
import { withKubernetes } from './support/kubernetes';

/*
 * Times every call, page and command of the production build, and ranks them. `--size` picks a size of the fleet, and
 * `--only` is a pattern for the names to time, such as "^GET", "^page" or "^planedeck list".
 */

const TARGET_SIZE = 10_000;
const { values: flags } = parseArgs({
  options: {
    size: { type: 'string', multiple: true, default: ['100', String(TARGET_SIZE)] },
    only: { type: 'string', default: '' },
  },
});
const sizes = flags.size.map(Number);
if (!sizes.every((size) => size >= 100 && size % PER_NAMESPACE === 0)) {
  console.error(`--size must be a multiple of ${PER_NAMESPACE}, and at least 100.`);
  process.exit(1);
}
const only = new RegExp(flags.only);

function chosen<Entry>(prefix: string, table: Record<string, Entry>): [string, Entry][] {
  return Object.entries(table).flatMap(([name, entry]) => (only.test(prefix + name) ? [[prefix + name, entry]] : []));
}

async function measurePages(lab: Lab): Promise<Result[]> {
  const pages = chosen('page ', Object.fromEntries(everyPage().map((template) => [template, { template }])));
  if (pages.length === 0) return [];
  const browser = await chromium.launch({ executablePath: process.env.PLANEDECK_BROWSER });
  try {
    const page = await openTimingTab(browser, lab);
    return await measureEach(pages, (_, { template }) => timePage(lab, page, template));
  } finally {
    await browser.close();
  }
}

async function measure(lab: Lab): Promise<Result[]> {
  const calls = chosen('', CALLS as Record<string, Sample<Route> | Untimed>);
  return [
    ...(await measureEach(calls, (route, sample) => timeCall(lab, route as Route, sample))),
    ...(await measurePages(lab)),
    ...(await measureEach(chosen('planedeck ', COMMANDS), (name, sample) =>
      timeCommand(lab, name.replace('planedeck ', ''), sample),
    )),
  ];
}

console.log(describeMachine());
for (const size of sizes) {
  const took = await timed(() =>
    withKubernetes(TOKENS, (kubernetes, directory) =>
      withLab({ kubernetes, directory, size }, async (lab) => {
        const baseline = await medianOf(() =>
          timed(() => kubectl(kubernetes, lab.kubeconfigs.admin, ['get', 'controlplanes', '-A'])),
        );
        console.log(`\n${size} control planes. kubectl get controlplanes -A takes ${ms(baseline)}.\n`);
        const results = await measure(lab);
        printRanking(results, baseline, size === TARGET_SIZE);
        if (results.some((each) => 'failed' in each)) process.exitCode = 1;
      }),
    ),
  );
  console.log(`\nThis size took ${ms(took)}.`);
}
