import { button, card, expect, expectUsable, signIn, test } from './fixtures';

const account = (namespace) =>
  `apiVersion: v1\nkind: ServiceAccount\nmetadata: { name: agent, namespace: ${namespace} }\n`;

test(
  'an add-on shows its plan, stops at a failure with the reason, and is corrected and deleted',
  { tag: '@long' },
  async ({ page, demo }) => {
    await signIn(page, demo, 'platform-admin', '/addons');
    await expect(page.getByRole('listitem').filter({ hasText: 'platform-apis' })).toContainText('class starter');
    await page.getByRole('link', { name: 'New add-on' }).click();
    await page.getByLabel('Name').fill('agent');
    await page.getByLabel('Control planes that get it').selectOption('labels');
    await page.getByLabel('Selector').fill('env=staging');
    const file = { name: 'agent.yaml', mimeType: 'application/yaml', buffer: Buffer.from(account('nowhere')) };
    await page.getByLabel('Choose a file').setInputFiles(file);
    await button(page, 'Review the plan').click();
    const dialog = page.getByRole('dialog');
    await expect(dialog).toContainText('It adds 1 object: ServiceAccount nowhere/agent.');
    await button(dialog, 'Roll out').click();

    await expect(card(page, 'Rollout')).toContainText('Wave 1 failed in 1 control plane', { timeout: 120_000 });
    await expect(card(page, 'Failed')).toContainText('nowhere');
    await expect(button(page, 'Go on without them')).toBeEnabled();
    await expectUsable(page);

    await page.getByRole('link', { name: 'Edit' }).click();
    await expect(page.getByLabel('Manifests')).toHaveValue(account('nowhere'));
    await page.getByLabel('Manifests').fill(account('default'));
    await button(page, 'Review the plan').click();
    await expect(dialog).toContainText('It removes 1 object: ServiceAccount nowhere/agent.');
    // No control plane ever had that object, so nothing is erased.
    await expect(dialog.getByLabel('to confirm')).toHaveCount(0);
    await button(dialog, 'Roll out').click();
    await expect(card(page, 'Rollout')).toContainText('Every control plane that it reaches has it');

    await page.goto(`${demo.url}/control-planes/acme-search/indexer`);
    await card(page, 'Add-ons').getByText('Add-ons', { exact: true }).click();
    await expect(card(page, 'Add-ons').getByRole('listitem').filter({ hasText: 'agent' })).toContainText('Applied');
    await card(page, 'Add-ons').getByRole('link', { name: 'agent' }).click();
    await expect(card(page, 'Rollout')).toBeVisible();
    await button(page, 'Delete').click();
    await expect(dialog.getByRole('list', { name: 'What this does' })).toContainText('default/agent');
    await dialog.getByLabel('to confirm').fill('agent');
    await button(dialog, 'Delete').click();
    await expect(page).toHaveURL(/\/addons$/);
    await expect(page.getByRole('link', { name: 'agent' })).toHaveCount(0);
  },
);
