import type { Browser, Page } from '@playwright/test';
import { API_ROOT } from '@/lib/contract/call';
import { keyOf } from '@/lib/kube/object';
import { fillPage, pagesUnder } from '@/test/support/pages';
import { openTab } from '../fleet/browser';
import * as have from './fixtures';
import { LAB, type Lab } from './lab';
import { medianOf, type Timing } from './results';

/** What takes the place of the parameters at the end of each of these. */
export const PAGE_PARAMETERS: Record<string, (lab: Lab) => Promise<string>> = {
  '/control-planes/[namespace]/[name]': async (lab) => keyOf(await have.live(lab)),
  '/tenants/[name]': async () => LAB,
  '/addons/[name]': async (lab) => (await have.addon(lab)).name,
  '/blueprints/[namespace]/[name]': async (lab) => keyOf(await have.blueprint(lab)),
  '/migrations/[id]': async (lab) => (await have.move(lab)).id,
};

export const everyPage = (): string[] => pagesUnder('app');

async function pathOf(lab: Lab, template: string): Promise<string> {
  if (template === '/sign-in/cli') return `${template}?cli=${have.cliAddress(lab)}`;
  const parameters: Record<string, string> = {};
  for (const [start, fill] of Object.entries(PAGE_PARAMETERS))
    if (template.startsWith(start)) parameters[start] = start.replace(/\[.*/, await fill(lab));
  return fillPage(template, parameters);
}

/** Runs in each page. `settled` resolves once it has loaded, has every reply that it asked for, and has nothing left to draw. */
function watchSettling(api: string): void {
  const send = fetch;
  const failures: string[] = [];
  let underWay = 0;
  window.fetch = (input, options) => {
    const answer = send(input, options);
    const { pathname } = new URL(input instanceof Request ? input.url : input, location.href);
    if (!pathname.startsWith(api) || pathname === `${api}/events`) return answer;
    underWay++;
    void answer
      .then(async (reply) => (reply.ok ? reply.clone().text() : failures.push(`${pathname} answered ${reply.status}.`)))
      // A page cancels what it no longer needs.
      .catch(() => undefined)
      .finally(() => underWay--);
    return answer;
  };
  const settled = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error('It had not settled after 30 s.')), 30_000);
    // The first idle moment may come between a reply and the drawing that it has scheduled, so it takes two.
    const look = (idleSince?: number): unknown =>
      requestIdleCallback(
        () => {
          if (underWay > 0 || !document.querySelector('h1')) look();
          else if (idleSince === undefined) look(performance.now());
          else resolve({ at: idleSince, failures });
        },
        { timeout: 1_000 },
      );
    addEventListener('load', () => look());
  });
  Object.assign(window, { settled });
}

/** A tab in which the admin is signed in. Its cache keeps the scripts, as a person's does. */
export async function openTimingTab(browser: Browser, { server }: Lab): Promise<Page> {
  const page = await openTab(browser, server);
  await page.addInitScript(watchSettling, API_ROOT);
  return page;
}

async function timeLoad(page: Page, url: string): Promise<number> {
  const response = await page.goto(url);
  if (!response?.ok()) throw new Error(`It answered ${response?.status()}.`);
  const { at, failures } = await page.evaluate<{ at: number; failures: string[] }>('window.settled');
  if (failures.length > 0) throw new Error(failures.join(' '));
  return at;
}

export async function timePage(lab: Lab, page: Page, template: string): Promise<Timing[]> {
  const url = lab.server.url + (await pathOf(lab, template));
  return [{ how: 'page, admin', time: await medianOf(() => timeLoad(page, url)) }];
}
