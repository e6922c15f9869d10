import { button, expect, expectUsable, signIn } from './fixtures';
import { test } from './linked';

const RED = 'rgb(200, 30, 40)';
const band = (scope) => scope.locator('[data-colour]').first();

test(
  'names the cluster before the sign-in, in every title, and while scrolled',
  { tag: '@long' },
  async ({ page, linked: { prod } }) => {
    const html = await (await page.request.get(`${prod.url}/sign-in`)).text();
    expect(html).toContain('<title>prod · Sign in · Planedeck</title>');
    await page.goto(`${prod.url}/sign-in`);
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('Sign in to prod');
    await expect(band(page)).toHaveCSS('background-color', RED);

    await signIn(page, prod, 'admin');
    await page.getByRole('link', { name: 'Help', exact: true }).click();
    await expect(page).toHaveTitle('prod · Help · Planedeck');
    await expect(page.locator('link[rel=icon]')).toHaveAttribute('href', /c81e28/);
    for (const width of [1280, 390]) {
      await page.setViewportSize({ width, height: 400 });
      await page.evaluate(() => scrollTo(0, 300));
      await expect(band(page)).toBeInViewport({ ratio: 1 });
    }
    await page.goto(`${prod.url}/sign-in/cli?cli=x`);
    await expect(page.getByRole('heading', { level: 1 })).toHaveText('Sign in the CLI to prod');
  },
);

test(
  'names the cluster in a deletion, and switches to the same place',
  { tag: '@long' },
  async ({ page, linked: { dev, prod } }) => {
    await signIn(page, prod, 'admin');
    await signIn(page, dev, 'admin');
    const created = await page.request.post(`${dev.url}/api/v1/namespaces/default/control-planes`, {
      data: { name: 'only-in-dev' },
    });
    expect(created.ok(), await created.text()).toBe(true);
    const path = '/control-planes/default/only-in-dev';
    await page.goto(`${dev.url}${path}?open=delete`);
    const dialog = page.getByRole('dialog');
    await expect(dialog).toHaveAccessibleDescription(/^Cluster\s+dev$/);
    await dialog.getByLabel('to confirm in dev').fill('only-in-dev');
    await expectUsable(page);

    await page.keyboard.press('Control+k');
    await page.getByRole('dialog').getByRole('combobox', { name: 'Search' }).fill('switch to prod');
    await page.keyboard.press('Enter');
    await expect(page).toHaveURL(prod.url + path);
    await expect(page.getByText('There is no control plane default/only-in-dev in prod.')).toBeVisible();

    await page.getByRole('link', { name: 'Back to the fleet' }).click();
    await expect(page).toHaveTitle('prod · Control planes · Planedeck');
    await page.goto(`${prod.url}/control-planes?q=only`);
    await button(page, 'Switch cluster from prod').press('Enter');
    const switcher = page.getByRole('navigation', { name: 'Switch cluster' });
    await expect(switcher.getByRole('link', { name: /^dev/ })).toBeFocused();
    await page.keyboard.press('ArrowDown');
    await expect(switcher.getByRole('link', { name: 'All clusters' })).toBeFocused();
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Enter');
    await expect(page).toHaveURL(`${dev.url}/control-planes?q=only`);

    await page.getByLabel('Search', { exact: true }).fill('only-in');
    await button(page, 'Switch cluster from dev').click();
    const toProd = switcher.getByRole('link', { name: /^prod/ });
    // Left to itself, dev would give prod green.
    await expect(band(toProd)).toHaveAttribute('data-colour', 'red');
    await expectUsable(page);
    await toProd.click();
    await expect(page).toHaveURL(`${prod.url}/control-planes?q=only-in`);

    await page.goto(`${dev.url}${path}?open=delete`);
    await dialog.getByLabel('to confirm in dev').fill('only-in-dev');
    await button(dialog, 'Delete').click();
    await expect(dialog).toBeHidden();
  },
);
