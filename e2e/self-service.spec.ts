import { button, card, downloaded, expect, expectUsable, signIn, test } from './fixtures';
import { kubectl } from '../test/support/kube';

test('a newcomer gets from sign-in to a kubectl write in three screens', async ({ page, demo }) => {
  await signIn(page, demo, 'newcomer');
  const rail = page.getByRole('navigation', { name: 'Main' }).getByRole('link');
  await expect(rail).toHaveText(['Control planes', 'Tenants', 'Name preview', 'Help']);

  await expect(page.getByText('Step 1 of 3')).toBeVisible();
  const organisation = page.getByLabel('Organisation');
  await organisation.fill('acme');
  await page.keyboard.press('Enter');
  await expect(organisation).toHaveAttribute('aria-invalid', 'true');
  await expectUsable(page);
  await organisation.fill('first-steps');
  await page.keyboard.press('Enter');

  await expect(page.getByText('Step 2 of 3')).toBeVisible();
  await page.getByRole('radio', { name: /: development$/ }).check();
  await expect(page.getByRole('group', { name: 'YAML' })).toContainText('development');
  await button(page, 'Create control plane').click();

  await expect(page.getByText('Step 3 of 3')).toBeVisible();
  await expect(button(page, 'Download my kubeconfig')).toBeEnabled({ timeout: 120_000 });
  const kubeconfig = await downloaded(page, button(page, 'Download my kubeconfig'));
  await expect(card(page, 'Connect as yourself')).toContainText('kubectl --kubeconfig');
  expect(await kubectl(kubeconfig, ['create', 'configmap', 'hello'])).toMatchObject({ ok: true });
  await expect(rail.filter({ hasText: 'Blueprints' })).toBeVisible();
  await expect(rail.filter({ hasText: /Migrations|Status/ })).toHaveCount(0);

  await page.goto(`${demo.url}/tenants/first-steps`);
  await expect(card(page, 'Control planes').getByRole('link', { name: 'dev', exact: true })).toBeVisible();
});
