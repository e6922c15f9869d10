import { readFileSync } from 'node:fs';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { cp } from '../test/support/api';
import { addTenant } from '../test/support/kube';
import { button, card, expect, expectUsable, openDetails, signIn, test } from './fixtures';

test(
  'a blueprint with two variants is written, used for each, changed, and one control plane updated',
  { tag: '@long' },
  async ({ page, demo }) => {
    const namespace = 'blueprint-lab';
    await addTenant(demo.admin, namespace);
    await signIn(page, demo, 'platform-admin', '/blueprints/new');
    await card(page, 'Blueprint').getByLabel('Namespace selector').fill('tier=gold');
    await card(page, 'Blueprint').getByLabel('Kind').selectOption('Blueprint');
    await expect(page.getByLabel('Namespace selector')).toBeHidden();
    await expect(page.getByRole('status').filter({ hasText: 'so they are dropped' })).toContainText(
      'spec.namespaceSelector',
    );
    await page.getByLabel('Tenant', { exact: true }).fill(namespace);
    await page.getByLabel('Name', { exact: true }).fill('web');
    await card(page, 'Default').getByLabel('Class').selectOption('starter');
    for (const [index, name] of ['small', 'large'].entries()) {
      await button(page, 'Add variant').click();
      await expect(card(page, `Variant ${index + 1}`).getByLabel('Name')).toHaveAccessibleDescription('This is empty.');
      await card(page, `Variant ${index + 1}`)
        .getByLabel('Name')
        .fill(name);
      await card(page, `Variant ${index + 1}`)
        .getByLabel('Labels')
        .fill(`size=${name}`);
    }
    await button(page, 'Add patch').click();
    await card(page, 'Patch 1').getByLabel('Name').fill('backups');
    await page.getByLabel('Path 1').fill('/metadata/labels/backup');
    await page.getByLabel('Value 1').fill('daily');
    await card(page, 'Patch 1').getByLabel('Variants').fill('huge*');
    await expect(card(page, 'Patch 1').getByLabel('Variants')).toHaveAccessibleDescription(
      /matches no variant \(small, large\)/,
    );
    await card(page, 'Patch 1').getByLabel('Variants').fill('lar*');
    await expect(card(page, 'What it makes')).toContainText('backup=daily');
    await expectUsable(page);
    await button(page, 'Create blueprint').click();
    await expect(page).toHaveURL(/\/blueprints\/blueprint-lab\/web$/);

    for (const variant of ['large', 'small']) {
      await page.goto(`${demo.url}/control-planes/new?namespace=${namespace}&name=${variant}-one`);
      await page.getByRole('radio', { name: `web: ${variant}` }).check();
      await page.getByRole('button', { name: 'More settings' }).click();
      await expect(page.getByRole('group', { name: 'YAML' })).toContainText(`size: ${variant}`);
      await expect(page.getByRole('group', { name: 'Effect of backups' })).toHaveCount(variant === 'large' ? 1 : 0);
      await button(page, 'Create control plane').click();
      await openDetails(page);
      await expect(card(page, 'Blueprint')).toContainText('Up to date');
    }

    await card(page, 'Blueprint').getByRole('link').click();
    await expect(button(page, 'Delete')).toHaveAccessibleDescription(/in use/);
    await page.getByRole('link', { name: 'Edit' }).click();
    await card(page, 'Default').getByLabel('Deletion policy').selectOption('Destroy');
    await expect(page.getByText('2 control planes will show as out of date')).toBeVisible();
    await button(page, 'Save').click();
    await expect(card(page, 'Used by').getByText('Out of date')).toHaveCount(2);

    await page.getByRole('link', { name: `${namespace}/small-one` }).click();
    await page.getByRole('link', { name: 'See the update' }).click();
    await expect(page.getByRole('group', { name: 'What the update changes' })).toContainText(
      '+ deletionPolicy: Destroy',
    );
    await expect(button(page, 'Update from blueprint')).toBeDisabled();
    await page.getByLabel('to confirm').fill('small-one');
    await expectUsable(page);
    await button(page, 'Update from blueprint').click();
    await expect(card(page, 'Blueprint')).toContainText('Up to date');
    const policyOf = async (name) => (await demo.admin.get(CONTROL_PLANES, { namespace, name })).spec.deletionPolicy;
    expect([await policyOf('small-one'), await policyOf('large-one')]).toEqual(['Destroy', undefined]);
  },
);

test('a class is compared, previews its hostname, and asks before it turns to Destroy', async ({ page, demo }) => {
  const admin = demo.as('platform-admin');
  await addTenant(demo.admin, 'class-lab');
  await admin.post('/classes', { name: 'trial' });
  await admin.post(cp('class-lab'), { name: 'tenant', className: 'trial' });
  await signIn(page, demo, 'platform-admin', '/classes?compare=ephemeral');
  await page.getByLabel('Compare trial').check();
  await expect(card(page, 'Comparison').getByRole('row', { name: 'On deletion' })).toHaveText(
    'On deletion differsDestroyRetain',
  );
  await expect(button(card(page, 'trial'), 'Delete')).toHaveAccessibleDescription('It is in use by 1 control plane.');

  await button(card(page, 'trial'), 'Edit').click();
  await page.getByLabel('Hostname template').fill('{{.Name}}.trial.example.com');
  await expect(page.getByRole('figure')).toContainText(/team-a-dev-[0-9a-f]{8}\.trial\.example\.com/);
  await page.getByLabel('Hostname template').clear();
  await page.getByLabel('Deletion policy').selectOption('Destroy');
  await expect(page.getByText('a deletion will erase the data of the control plane class-lab/tenant')).toBeVisible();
  await expect(button(page, 'Save')).toBeDisabled();
  await expectUsable(page);
  await page.getByLabel('to confirm').fill('trial');
  await button(page, 'Save').click();
  await expect(page.getByRole('dialog')).toBeHidden();
  expect((await demo.admin.get(CLASSES, { name: 'trial' })).spec).toEqual({ deletionPolicy: 'Destroy' });
});

test('a dropped file is checked, mended and applied, and exported again', async ({ page, demo }) => {
  await addTenant(demo.admin, 'import-lab');
  const file = (className) =>
    `apiVersion: controlplane.kplane.dev/v1alpha1\nkind: ControlPlane\nmetadata:\n  name: dropped\nspec:\n  classRef:\n    name: ${className}\n`;
  await signIn(page, demo, 'platform-admin', '/import?namespace=import-lab');
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], 'dropped.yaml'));
    return transfer;
  }, file('missing'));
  await page.getByLabel('Manifests').dispatchEvent('drop', { dataTransfer });
  await button(page, 'Check').click();
  await expect(card(page, 'Result')).toContainText('Line 7: There is no class named "missing".');

  await page.getByLabel('Manifests').fill(file('starter'));
  await button(page, 'Check').click();
  await page.getByText('What is written').click();
  await expect(page.getByRole('group', { name: 'Changes to' })).toContainText('clusterPath: import-lab-dropped-');
  await expectUsable(page);
  await button(page, 'Apply 1 change').click();
  await expect(card(page, 'Result').getByText('Created', { exact: true })).toBeVisible();

  const download = page.waitForEvent('download');
  await button(page, 'Export the tenant').click();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain('name: dropped');

  await page.getByLabel('Manifests').fill(`${file('starter')}  deletionPolicy: Destroy\n`);
  await button(page, 'Check').click();
  await expect(card(page, 'Result')).toContainText('a deletion will erase the data of the control plane');
  await expect(button(page, 'Apply 1 change')).toBeDisabled();
  await page.getByLabel(/to confirm/).fill('erase 1');
  await demo.as('platform-admin').patch('/namespaces/import-lab/control-planes/dropped', { expiresIn: 86_400 });
  await button(page, 'Apply 1 change').click();
  await expect(page.getByRole('main')).toContainText('so nothing was changed');
  await expect(card(page, 'Result')).toContainText('will expire on');
  await expect(button(page, 'Apply 1 change')).toBeDisabled();
  await page.getByLabel(/to confirm/).fill('erase 1');
  await button(page, 'Apply 1 change').click();
  await expect(card(page, 'Result').getByText('Updated', { exact: true })).toBeVisible();
});
