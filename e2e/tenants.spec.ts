import { readFileSync } from 'node:fs';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { NAMESPACES, ROLES } from '../lib/kube/resources';
import { addTenant, kubectl } from '../test/support/kube';
import { button, expect, expectUsable, openDetails, signIn, test } from './fixtures';

const PROJECT = 'wonka-confectionery-research-and-development-europe-west-number';

const tab = (page, name: string) => page.getByRole('main').getByRole('link', { name, exact: true });

test('from a new organisation to a working kubeconfig, a project and an adopted namespace', async ({ page, demo }) => {
  const dialog = page.getByRole('dialog');
  await signIn(page, demo, 'platform-admin', '/tenants');
  await button(page, 'New organisation').click();
  await dialog.getByLabel('Name', { exact: true }).fill('kube-wonka');
  await expect(dialog.getByRole('alert')).toContainText('reserved for Kubernetes');
  await dialog.getByLabel('Name', { exact: true }).fill('wonka');
  await dialog.getByLabel('First owner').fill('willy@example.com');
  await dialog.getByLabel('Quota').fill('4');
  await dialog.getByLabel('First control plane').fill('factory');
  await expect(dialog.getByRole('group', { name: 'YAML' })).toContainText('name: factory');
  await button(dialog, 'Create').click();

  await expect(page.getByRole('heading', { name: /^It is (working|running)/ })).toBeVisible();
  await page.getByRole('link', { name: 'Connect' }).click();
  const download = page.waitForEvent('download');
  await button(page, 'Download kubeconfig').click();
  const kubeconfig = readFileSync(await (await download).path(), 'utf8');
  expect((await kubectl(kubeconfig, ['create', 'configmap', 'hello'])).output).toBe('configmap/hello created\n');
  await openDetails(page, 'Activity');
  await expect(page.getByRole('list', { name: 'Activity' })).toContainText('platform-admin downloaded the kubeconfig');
  await page.getByLabel('Action', { exact: true }).fill('downloaded');
  await expect(page).toHaveURL(/action=downloaded/);
  await expect(page.getByRole('list', { name: 'Activity' }).getByRole('listitem')).toHaveText([
    /downloaded the kubeconfig/,
  ]);
  await expect(page.getByText('Activity is kept for 365 days.')).toBeVisible();

  await page.goto(`${demo.url}/tenants/wonka`);
  await button(page, 'Edit details').click();
  await dialog.getByLabel('Display name').fill('Wonka');
  await demo.as('platform-admin').patch('/tenants/wonka/details', { costCentre: 'CC-42' });
  await button(dialog, 'Save').click();
  await expect(page.getByRole('region', { name: 'Details' })).toContainText(/Wonka.*CC-42/);

  await button(page, 'New project').click();
  await dialog.getByLabel('Name', { exact: true }).fill(PROJECT);
  await dialog.getByLabel('Quota').fill('4');
  await expect(dialog.getByRole('alert')).toContainText('wonka can spare 3 of its quota of 4');
  await dialog.getByLabel('Quota').fill('1');
  await button(dialog, 'Create').click();
  await expect(page.getByRole('heading', { name: PROJECT })).toBeVisible();
  await tab(page, 'Members').click();
  await expect(page.getByRole('listitem').filter({ hasText: 'willy' })).toContainText('Inherited from wonka');
  await expectUsable(page);
  await button(page, 'Delete').click();
  await dialog.getByLabel(/to confirm/).fill(PROJECT);
  await button(dialog, 'Delete').click();
  await expect(page.getByRole('region', { name: 'Quota' })).toContainText('3 free');

  await addTenant(demo.admin, 'wonka-old');
  for (const namespace of ['wonka', 'wonka-old'])
    await demo.admin.create(ROLES, { metadata: { namespace, name: 'deployer' } });
  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Tenants' }).click();
  await button(page, 'Adopt a namespace').click();
  await dialog.getByLabel('Namespace').fill('wonka-old');
  await dialog.getByLabel('Parent').fill('wonka');
  await expect(dialog).toContainText('This takes over the namespace wonka-old.');
  await expect(dialog).toContainText('The user willy@example.com gains the role owner in the tenant wonka-old.');
  await expect(dialog.getByRole('group', { name: 'YAML' })).toContainText('planedeck:inherited:wonka');
  await button(dialog, 'Adopt').click();
  await expect(page.getByRole('heading', { name: 'wonka-old' })).toBeVisible();
  await expect(page.getByText('It shadows the one in wonka.')).toBeVisible();

  await demo.admin.patch(
    CONTROL_PLANES,
    { namespace: 'wonka', name: 'factory' },
    { spec: { deletionPolicy: 'Destroy' } },
  );
  for (const name of ['wonka', 'wonka-old']) await demo.admin.delete(NAMESPACES, { name });
});

test('an owner searches their own tree, and adds and removes a member', async ({ page, demo }) => {
  const dialog = page.getByRole('dialog');
  const rows = page.getByRole('list', { name: 'Tenants' }).getByRole('listitem');
  await signIn(page, demo, 'acme-owner', '/tenants');
  await expect(rows).toHaveText([/acme.*of 60/, /acme-payments.*of 20/, /acme-search.*of 10/]);
  await expect(button(page, 'New organisation')).toHaveAccessibleDescription(/"create" on tenants\.planedeck\.dev/);
  await expectUsable(page);
  await page.getByLabel('Search').fill('search');
  await expect(rows).toHaveText([/acme/, /acme-search/]);

  await rows.first().getByRole('link').click();
  await expect(button(page, 'Change quota')).toHaveAccessibleDescription(/set from above/);
  await tab(page, 'Members').click();
  await button(page, 'Add a member').click();
  await dialog.getByLabel('Name').fill('<b>guest</b>');
  await expect(dialog).toContainText('gains the role viewer in 3 tenants (acme, acme-payments, acme-search)');
  // A plan that grows on screen is easily missed, so the first press after that changes nothing.
  await demo.as('acme-owner').post('/tenants', { name: 'acme-late', parent: 'acme', quota: 1 });
  await button(dialog, 'Add').click();
  await expect(dialog).toContainText(/in 4 tenants.*Read the new plan, and confirm again/);
  await demo.as('acme-owner').delete('/tenants/acme-late');
  await button(dialog, 'Add').click();
  await button(page, 'Remove <b>guest</b>').click();
  await expect(dialog).toContainText('are personal, and end with the role');
  await dialog.getByLabel(/to confirm/).fill('<b>guest</b>');
  await button(dialog, 'Remove').click();
  await expect(page.getByRole('main')).not.toContainText('guest');

  await button(page, 'Add a member').click();
  await demo.as('acme-owner').post('/tenants/acme/members', { kind: 'User', name: 'second', role: 'owner' });
  await dialog.getByLabel('Name').fill('second');
  await expect(dialog).toContainText('They are already owner of acme');
  await expect(button(dialog, 'Add')).toBeDisabled();
  await button(dialog, 'Cancel').click();
  await demo.as('acme-owner').delete('/tenants/acme/members?kind=User&name=second');

  await button(page, 'Remove acme-owner').click();
  await expect(dialog).toContainText('This is the last owner');
  await expect(button(dialog, 'Remove')).toBeDisabled();
});
