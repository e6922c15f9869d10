import { readFileSync } from 'node:fs';
import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { startCiIssuer } from '../test/support/ci-issuer';
import { startSandbox } from '../test/support/sandbox';

export { expect };

export const test = base.extend({
  /** The issuer of CI jobs' tokens that the demo allows. */
  issuer: [
    async ({}, provide) => {
      const issuer = await startCiIssuer();
      await provide(issuer);
      issuer.stop();
    },
    { scope: 'worker' },
  ],

  /** One demo sandbox for every file. A test that changes it makes objects of its own to change. */
  demo: [
    async ({ issuer }, provide) => {
      // Beside the other suites, a new control plane can take longer to list than Explore usually waits.
      const sandbox = await startSandbox('demo', { args: ['--explore-timeout=20', `--pipeline-issuer=${issuer.url}`] });
      await provide(sandbox);
      await sandbox.stop();
    },
    { scope: 'worker', timeout: 180_000 },
  ],

  /** Fails a test whose pages throw or log an error. The browser logs a refused request too, which is no fault. */
  cleanConsole: [
    async ({ context }, provide) => {
      const errors = [];
      context.on('weberror', (error) => errors.push(error.error().message));
      context.on('console', (message) => {
        const [text, { url }] = [message.text(), message.location()];
        const isMissingFile = text.includes('status of 404') && /\.(ico|svg|js|css|woff2)(\?|$)/.test(url);
        if (message.type() === 'error' && (isMissingFile || !text.startsWith('Failed to load resource')))
          errors.push(`${text} ${url}`);
      });
      await provide(undefined);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

export const card = (scope, name: string) => scope.getByRole('region', { name, exact: true });
export const button = (scope, name: string) => scope.getByRole('button', { name, exact: true });

/** Opens the menu in a control plane's header, and gives one of its items. */
export async function menuItem(page, name: string) {
  await button(page, 'More actions').click();
  return page.getByRole('group', { name: /^Actions for/ }).getByText(name, { exact: true });
}

export const choose = async (page, name: string) => (await menuItem(page, name)).click();

/** Goes to one of the pages under a control plane's Details tab. */
export async function openDetails(page, name = 'Settings') {
  await page
    .getByRole('navigation', { name: 'Control plane', exact: true })
    .getByRole('link', { name: 'Details' })
    .click();
  await expect(card(page, 'Names')).toBeVisible();
  const link = page.getByRole('navigation', { name: 'Details' }).getByRole('link', { name });
  if (name !== 'Settings') await link.click();
  await expect(link).toHaveAttribute('aria-current', 'page');
}

/** Presses a button, and gives the text of the file that it saves. */
export async function downloaded(page, press) {
  const [download] = await Promise.all([page.waitForEvent('download'), press.click()]);
  return readFileSync(await download.path(), 'utf8');
}

/** Opens a path in a sandbox, picking the user on the sign-in page on the way. */
export const searchBar = (page) => page.getByRole('search').getByRole('combobox');

export async function signIn(page, { url }, user: string, path = '/control-planes') {
  await page.goto(url + path);
  await page.getByRole('button', { name: user }).click();
  await expect(page.getByRole('banner')).toContainText(user);
}

/** Shows the page in a theme and at a width, and lists its serious axe violations and whatever scrolls sideways. */
export async function faultsOf(page, colorScheme: string, width: number): Promise<string[]> {
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize({ ...page.viewportSize(), width });
  await page.evaluate(() =>
    Promise.allSettled(
      document
        .getAnimations()
        .filter((each) => each instanceof CSSTransition)
        .map((each) => each.finished),
    ),
  );
  // The legacy mode differs only for frames, of which there are none, and opens no second page for each run.
  const { violations } = await new AxeBuilder({ page })
    .options({ resultTypes: ['violations'] })
    .setLegacyMode()
    .analyze();
  const tooWide = await page.evaluate(() =>
    [...document.querySelectorAll('html, dialog[open]')]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
      .map(({ localName, scrollWidth }) => `<${localName}> scrolls sideways to ${scrollWidth} px`),
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`))
    .concat(tooWide);
}

/** Dark on a phone, then light at the width that it had. */
export async function expectUsable(page) {
  const { width } = page.viewportSize();
  expect(await faultsOf(page, 'dark', 390)).toEqual([]);
  expect(await faultsOf(page, 'light', width)).toEqual([]);
}
