import { consolePages, fillPage } from '../test/support/pages';
import { startSandbox } from '../test/support/sandbox';
import { button, expect, searchBar, signIn } from './fixtures';
import { inspect, NAME, TENANT, test } from './screens';

const PARAMETERS = {
  '/control-planes/[namespace]/[name]': `/control-planes/${TENANT}/${NAME}`,
  '/tenants/[name]': `/tenants/${TENANT}`,
  '/addons/[name]': '/addons/platform-apis',
  '/blueprints/[namespace]/[name]': '/blueprints/_/standard',
  // The wizard's own test looks at a real one.
  '/migrations/[id]': '/migrations/none',
};

test('every page of the console is usable', { tag: '@pages' }, async ({ page, demo }) => {
  test.setTimeout(600_000);
  await signIn(page, demo, 'platform-admin');
  for (const template of consolePages()) {
    await test.step(template, async () => {
      await page.goto(demo.url + fillPage(template, PARAMETERS));
      await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
      const words = template.split('/').filter((word) => word && !word.startsWith('['));
      await inspect(page, words.join('-') + (template.endsWith(']') ? '-one' : ''));
    });
  }
});

test(
  'the screens around a sign-in, and a wrong address, are usable',
  { tag: '@pages' },
  async ({ page, context, demo }) => {
    await page.goto(`${demo.url}/sign-in?failure=expired`);
    await expect(page.getByLabel('Kubernetes token')).toBeVisible();
    await inspect(page, 'sign-in');

    await signIn(page, demo, 'payments-viewer', '/tenants/globex');
    await expect(page.getByText('You do not have access')).toBeVisible();
    await inspect(page, 'forbidden');

    await page.goto(`${demo.url}/nowhere`);
    await expect(page.getByText('There is no such page')).toBeVisible();
    await inspect(page, 'not-found');

    await page.getByRole('link', { name: 'Go to the fleet' }).click();
    await expect(page.getByRole('table')).toBeVisible();
    await context.clearCookies();
    await searchBar(page).fill('dev');
    await expect(
      page.getByRole('dialog', { name: 'Your sign-in has ended' }).getByLabel('Kubernetes token'),
    ).toBeVisible();
    await inspect(page, 'sign-in-ended');
  },
);

test('an empty cluster is usable, and leads to the first control plane', { tag: '@pages' }, async ({ page }) => {
  const empty = await startSandbox('empty');
  try {
    await signIn(page, empty, 'platform-admin');
    for (const name of ['tenants', 'blueprints', 'findings', 'usage', 'routing', 'control-planes', 'overview']) {
      await page.goto(`${empty.url}/${name}`);
      await inspect(page, `empty-${name}`);
    }
    await page.getByRole('link', { name: 'Create the first one' }).click();
    await expect(button(page, 'Create control plane')).toBeVisible();
    await inspect(page, 'empty-create');
  } finally {
    await page.close();
    await empty.stop();
  }
});
