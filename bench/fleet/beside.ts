import { chromium, type Browser, type Page } from '@playwright/test';
import { KEYSTROKES, openTab, timeFiltering, timeRows } from './browser';
import { median, ms, percentile, report } from './measure';
import type { Server } from './server';

const COLD_LOADS = 9;

/** Samples both builds in turns, and changes which goes first, so that the machine's other work weighs on both alike. */
async function compare<Build>(
  work: string,
  builds: [own: Build, other: Build],
  count: number,
  summarize: (times: number[]) => number,
  sample: (build: Build, index: number) => Promise<number>,
): Promise<void> {
  const times: [number[], number[]] = [[], []];
  for (let index = 0; index < count; index++)
    for (const side of index % 2 === 0 ? ([0, 1] as const) : ([1, 0] as const))
      times[side].push(await sample(builds[side], index));
  const [own, other] = [summarize(times[0]), summarize(times[1])];
  report(work, `${ms(own)}, against ${ms(other)}`, ['faster than the other build', own < other]);
}

async function coldLoad(browser: Browser, server: Server): Promise<number> {
  const page = await openTab(browser, server);
  return timeRows(page, `${server.url}/control-planes`, ['team-0']).finally(() => page.context().close());
}

/** Every build opens its stream of notices once its script has started. */
async function openFleet(browser: Browser, server: Server): Promise<Page> {
  const page = await openTab(browser, server);
  await Promise.all([page.waitForRequest('**/api/v1/events'), page.goto(`${server.url}/control-planes`)]);
  return page;
}

/** The fleet page of this build, against that of another build on the same cluster. */
export async function compareBuilds(own: Server, other: Server): Promise<void> {
  const browser = await chromium.launch({ executablePath: process.env.PLANEDECK_BROWSER });
  try {
    // A server loads a page's code at its first request.
    for (const server of [own, other]) await coldLoad(browser, server);
    await compare('Beside: cold load until rows, median', [own, other], COLD_LOADS, median, (server) =>
      coldLoad(browser, server),
    );
    const pages: [Page, Page] = [await openFleet(browser, own), await openFleet(browser, other)];
    const p95 = (times: number[]): number => percentile(times, 0.95);
    await compare('Beside: keystroke to filtered rows, p95', pages, KEYSTROKES, p95, timeFiltering);
  } finally {
    await browser.close();
  }
}
