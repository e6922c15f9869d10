import type { Browser, Page } from '@playwright/test';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { KubeClient } from '@/server/kube/client';
import { sleep } from '@/server/process/timing';
import { PER_NAMESPACE, refAt, statusOf } from './load';
import { median, percentile, repeat, report, reportFaster, reportUnder } from './measure';
import type { Server } from './server';

const SCRIPT_BUDGET = 200_000;
const COLD_LOAD_MS = 500;
const KEYSTROKE_MS = 50;
/** As many as `timeFiltering` has different lists for. */
export const KEYSTROKES = 40;
/** Between keys: a quick typist's pace. */
const TYPING_MS = 150;

/** A new profile with an empty cache, signed in to each server as the admin. */
export async function openTab(browser: Browser, ...servers: Server[]): Promise<Page> {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  for (const { url, tokens } of servers)
    await context.request.post(`${url}/api/v1/sign-in`, { data: { token: tokens.admin }, failOnStatusCode: true });
  return context.newPage();
}

/** Runs in the page. Resolves at the frame that first shows the texts, to the time on the system's clock and since the last key. */
function watchFor([selector, ...wanted]: string[]): void {
  const shown = new Promise((resolve, reject) => {
    setTimeout(
      () => reject(new Error(`"${wanted.join()}" was not shown in 30 s: ${document.body.innerText.slice(0, 1000)}`)),
      30_000,
    );
    let pressedAt = 0;
    addEventListener('keydown', ({ timeStamp }) => (pressedAt = timeStamp), { once: true, capture: true });
    const observer = new MutationObserver(() => {
      const text = document.querySelector(selector ?? '')?.textContent;
      if (!wanted.every((each) => text?.includes(each))) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve({ at: Date.now(), sinceKey: performance.now() - pressedAt }));
    });
    observer.observe(document, { subtree: true, childList: true, characterData: true });
  });
  Object.assign(window, { shown });
}

function whenShown(page: Page): Promise<{ at: number; sinceKey: number }> {
  return page.evaluate('window.shown');
}

async function keystroke(page: Page, key: string, selector: string, wanted: string): Promise<number> {
  await sleep(TYPING_MS);
  await page.evaluate(watchFor, [selector, wanted]);
  await page.keyboard.press(key);
  return (await whenShown(page)).sinceKey;
}

/** Opens a URL, and resolves to the time until its table has all of these texts. */
export async function timeRows(page: Page, url: string, wanted: string[]): Promise<number> {
  await page.addInitScript(watchFor, ['tbody', ...wanted]);
  await page.goto(url, { waitUntil: 'commit' });
  // No key was pressed, so this counts from the start of the navigation.
  return (await whenShown(page)).sinceKey;
}

export async function measureColdLoad(browser: Browser, server: Server, kubectlMs: number): Promise<void> {
  let script = 0;
  const times = await repeat(5, async () => {
    const page = await openTab(browser, server);
    const time = await timeRows(page, `${server.url}/control-planes`, ['team-0']);
    await page.waitForLoadState('load');
    await sleep(1_000);
    script = await page.evaluate(() =>
      (performance.getEntriesByType('resource') as PerformanceResourceTiming[])
        .filter(({ name }) => new URL(name).pathname.endsWith('.js'))
        .reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0),
    );
    await page.context().close();
    return time;
  });
  reportUnder('Cold browser load until rows, median', median(times), COLD_LOAD_MS);
  reportFaster('The same, against kubectl', median(times), kubectlMs, 5);
  report('Script on the fleet page, compressed', `${Math.round(script / 1000)} kB`, [
    '200 kB',
    script <= SCRIPT_BUDGET,
  ]);
}

/** The rows are in the server's HTML, so it takes the user's name to show that the script has started. */
async function openFleet(page: Page, server: Server): Promise<void> {
  await page.goto(`${server.url}/control-planes`);
  await page.getByTitle(/^Signed in as \S/).waitFor();
  await page.locator('tbody').waitFor();
}

/** On the fleet page. The key replaces a whole page of rows, with a list that the tab has not asked for before. */
export async function timeFiltering(page: Page, index: number): Promise<number> {
  const [stem, digit] = [`team-${1 + (index % 8)}`, String(5 + Math.floor(index / 8))];
  await page.getByLabel('Search', { exact: true }).fill(stem);
  await page
    .locator('tbody tr', { hasText: `${stem}-` })
    .first()
    .waitFor();
  return keystroke(page, digit, 'tbody', `${stem}${digit}-`);
}

export async function measureTyping(page: Page, server: Server): Promise<void> {
  await openFleet(page, server);
  const filtering = await repeat(KEYSTROKES, (index) => timeFiltering(page, index));
  reportUnder('Keystroke to filtered rows, p95', percentile(filtering, 0.95), KEYSTROKE_MS);

  await page.goto(`${server.url}/control-planes/new?namespace=team-1`);
  const name = page.getByLabel('Name', { exact: true });
  const previewing = await repeat(40, async () => {
    await name.fill('de');
    await page.getByText('already exists').waitFor({ state: 'hidden' });
    return keystroke(page, 'v', 'main', 'already exists');
  });
  reportUnder('Keystroke to a preview with a collision, p95', percentile(previewing, 0.95), 100);
}

export async function measureLiveness(page: Page, server: Server, admin: KubeClient): Promise<void> {
  await openFleet(page, server);
  const times = await repeat(40, async (index) => {
    const ref = refAt(index % PER_NAMESPACE);
    await sleep(200);
    await page.evaluate(watchFor, ['tbody', `Change${index}Seen`]);
    const began = Date.now();
    await admin.patch(CONTROL_PLANES, ref, { status: statusOf(ref, `Change${index}Seen`) }, { subresource: 'status' });
    return (await whenShown(page)).at - began;
  });
  reportUnder('A change in the cluster to the screen, p95', percentile(times, 0.95), 250);
}

/** What the tab keeps alive, in bytes. */
export async function heapOf(page: Page): Promise<number> {
  const session = await page.context().newCDPSession(page);
  await session.send('HeapProfiler.collectGarbage');
  const { usedSize } = await session.send('Runtime.getHeapUsage');
  await session.detach();
  return usedSize;
}
