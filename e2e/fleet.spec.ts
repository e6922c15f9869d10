import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { addTenant } from '../test/support/kube';
import { button, card, downloaded, expect, expectUsable, searchBar, signIn, test } from './fixtures';

test('rows are selected, protected and deleted together, and exported', async ({ page, demo }) => {
  const namespace = 'many-at-once';
  await addTenant(demo.admin, namespace);
  // Dedicated ones never start, which spares the sandbox three API servers.
  for (const name of ['one', 'two', 'three'])
    await demo.admin.create(CONTROL_PLANES, { metadata: { namespace, name }, spec: { mode: 'Dedicated' } });
  await signIn(page, demo, 'platform-admin', `/control-planes?namespace=${namespace}&limit=2`);
  const bar = page.getByRole('toolbar', { name: 'Selected control planes' });
  const dialog = page.getByRole('dialog');
  await expect(page.getByRole('navigation', { name: 'Pages' })).toContainText('of 3');
  expect((await downloaded(page, button(page, 'Export CSV'))).trim().split('\n')).toHaveLength(4);

  await page.getByLabel(`Select ${namespace}/one`).check();
  await button(bar, 'Protect').click();
  await button(dialog, 'Protect 1 control plane').click();
  await expect(card(page, 'Protect 1 control plane')).toContainText('Finished: 1 done');
  await expect(page.getByRole('row').filter({ hasText: 'Protected' })).toHaveCount(1);

  // The last row is on the next page. It stays selected when another is unticked, and not when it leaves the list.
  await demo.admin.create(CONTROL_PLANES, { metadata: { namespace, name: 'zero' }, spec: { mode: 'Dedicated' } });
  await page.getByLabel('Select this page').check();
  await button(bar, 'Select all 4 that match').click();
  await expect(bar).toContainText('4 control planes selected');
  await page.getByLabel(`Select ${namespace}/one`).uncheck();
  await expect(bar).toContainText('3 control planes selected');
  await demo.admin.delete(CONTROL_PLANES, { namespace, name: 'zero' });
  await expect(bar).toContainText('1 left this list, and was unselected.');
  await page.getByLabel(`Select ${namespace}/one`).check();
  await button(bar, 'Delete').click();
  await expect(dialog).toContainText('Of 3, 2 would be deleted and 1 refused.');
  await expect(button(dialog, 'Delete 2 control planes')).toBeDisabled();
  await expectUsable(page);
  await dialog.getByLabel('to confirm').fill('delete 2');
  await page.keyboard.press('Enter');
  await expect(card(page, 'Delete 2 control planes')).toContainText('Finished: 2 done, 1 refused');
  await expect
    .poll(async () => (await demo.admin.list(CONTROL_PLANES, { namespace })).items.map(({ metadata }) => metadata.name))
    .toEqual(['one']);
});

test('columns are remembered and shared, and a row leads to its actions by keyboard', async ({ page, demo }) => {
  await signIn(page, demo, 'payments-editor', '/control-planes?q=checkout');
  const header = (name) => page.getByRole('columnheader', { name, exact: true });
  await button(page, 'Columns').click();
  await page.getByRole('group', { name: 'Columns' }).getByLabel('Creator').check();
  await page.getByRole('group', { name: 'Columns' }).getByLabel('Class').uncheck();
  await expect(page).toHaveURL(/columns=name.*creator/);
  const shared = page.url();
  await page.goto(`${demo.url}/control-planes?q=checkout`);
  await expect(page).toHaveURL(shared);
  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await expect(header('Creator')).toBeVisible();
  await expect(header('Class')).toHaveCount(0);
  await expectUsable(page);

  await button(page, 'Actions for acme-payments/checkout').press('Enter');
  await expect(page.getByRole('link', { name: 'Connect' })).toBeVisible();
  for (let step = 0; step < 4; step++) await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog', { name: 'Edit checkout' })).toBeVisible();
  await page.keyboard.press('Escape');
  await expect(page).toHaveURL(/\/acme-payments\/checkout$/);
});

test(
  'the rows and the search bar work before the script, and a bad link can be reset',
  { tag: '@long' },
  async ({ page, demo }) => {
    await signIn(page, demo, 'acme-owner', '/control-planes?sort=colour&status=ready');
    await button(page, 'Reset the order and the page').click();
    await expect(page).toHaveURL(`${demo.url}/control-planes?status=ready`);
    const indexer = page.getByRole('link', { name: 'indexer', exact: true });
    await expect(indexer).toBeVisible();

    let startScript;
    const started = new Promise((resolve) => (startScript = resolve));
    await page.route('**/*.js', (route) => started.then(() => route.continue()));
    // A server that is too busy sends the page without its rows.
    await expect(async () => {
      await page.reload({ waitUntil: 'commit' });
      await expect(indexer).toBeVisible({ timeout: 2_000 });
    }).toPass();
    expect(await page.content()).not.toContain('globex');
    await searchBar(page).fill('checkout');
    startScript();
    await expect(page).toHaveURL(/q=checkout/);
    await expect(indexer).toBeHidden();
    await expect(searchBar(page)).toHaveValue('checkout');
  },
);

test('a collision is one item for an admin, and the navigation counts it', async ({ page, demo }) => {
  await signIn(page, demo, 'platform-admin', '/findings?code=ClusterPathShared');
  const item = page.getByRole('listitem').filter({ hasText: 'initech/reports' });
  await expect(item).toHaveCount(1);
  await expect(item).toContainText('hooli/reports');
  await expect(page.getByRole('link', { name: /^Findings \d+ critical$/ })).toBeVisible();
});
