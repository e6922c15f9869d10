import { CRDS, EVENTS, SECRETS, SERVICE_ACCOUNTS } from '../lib/kube/resources';
import { addControlPlane, addCrd } from '../test/support/inside';
import { addTenant } from '../test/support/kube';
import { choose, expect, expectUsable, signIn, test } from './fixtures';

const NAME = 'a-control-plane-to-look-inside-with-the-longest-name-allowed-63';
const PAGE = `/control-planes/exploring/${NAME}`;

test('types, objects and a Secret inside a control plane, and what Destroy would erase', async ({ page, demo }) => {
  await addTenant(demo.admin, 'exploring');
  const admin = demo.as('platform-admin');
  const { client, path } = await addControlPlane(admin, 'exploring', NAME, {
    className: 'ephemeral',
    labels: { 'platform-apis': 'off' },
  });
  const ref = { namespace: 'default', name: NAME };
  const { metadata } = await client.create(SECRETS, { metadata: ref, data: { password: btoa('hunter2') } });
  const involvedObject = { kind: 'Secret', ...ref, uid: metadata.uid };
  await client.create(EVENTS, { metadata: ref, involvedObject, reason: 'Weak', message: 'hunter2' });

  await signIn(page, demo, 'platform-admin', `${PAGE}/explore`);
  await page
    .getByRole('region', { name: 'What is in it' })
    .getByRole('link', { name: /^namespaces \d/ })
    .click();
  await expect(page.getByRole('link', { name: 'kplane-system' })).toBeVisible();
  const custom = page.getByRole('group', { name: 'Custom' });
  const widgets = await addCrd(client, 'Widget', 'a.example');
  await client.create(widgets, { metadata: ref, size: 'XL' });
  await custom.getByRole('link', { name: 'Widget' }).click();
  await expect(page.getByRole('row', { name: NAME })).toContainText('XL');
  await expectUsable(page);

  // A count has four seconds, and on a busy machine says which types it did not get to.
  await expect(async () => {
    await choose(page, 'Delete');
    await expect(page.getByRole('region', { name: 'What would be erased' }))
      .toContainText('widgets.a.example (1)', { timeout: 10_000 })
      .finally(() => page.keyboard.press('Escape'));
  }).toPass();
  await client.delete(CRDS, { name: 'widgets.a.example' });
  await expect(custom).toContainText('No custom types');

  await page.getByLabel('Find a type').fill('clusterrole');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Next' }).click();
  await expect(page.getByRole('navigation', { name: 'Pages' })).toContainText(/51–\d+ of/);
  await page.getByRole('table').getByRole('link').first().click();
  await expect(page.getByRole('link', { name: 'Back to the list' })).toHaveAttribute('href', /offset=50/);
  await page.goBack();
  await expect(page.getByRole('navigation', { name: 'Pages' })).toContainText(/51–\d+ of/);

  await page.keyboard.press('Control+k');
  await page.getByRole('dialog').getByRole('combobox', { name: 'Search' }).fill('secret');
  await expect(page.getByRole('option', { name: 'secrets' })).toBeVisible();
  await page.keyboard.press('Enter');
  await page.getByRole('combobox', { name: 'Namespace' }).click();
  await page.getByRole('option', { name: 'default' }).click();
  await page.getByRole('table').getByRole('link', { name: NAME }).click();
  await expect(page.getByRole('group', { name: 'YAML' })).toContainText('password: (hidden, 7 bytes)');
  await expect(page.getByRole('region', { name: 'Events' })).toContainText('Weak(hidden)');

  // A refusal shows that the dialog reaches the server, without the ten seconds that a rotation takes.
  const account = { namespace: 'kplane-system', name: 'controlplane-admin' };
  await client.patch(SERVICE_ACCOUNTS, account, { metadata: { finalizers: ['a.example/keep'] } });
  await page.getByRole('main').getByRole('link', { name: 'Access' }).click();
  await page.getByRole('button', { name: 'Rotate credentials' }).click();
  await expect(page.getByRole('dialog')).toContainText('credentials made inside the cluster');
  await page.getByLabel('to confirm').fill(NAME);
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toContainText('No token was revoked.');
  await admin.delete(path);
});

test('the palette jumps by keyboard, and a viewer is told what Explore takes', async ({ page, demo }) => {
  await signIn(page, demo, 'payments-viewer');
  await page.keyboard.press('Control+k');
  const search = page.getByRole('dialog').getByRole('combobox', { name: 'Search' });
  await search.fill('globex');
  await expect(page.getByRole('dialog')).toContainText('Nothing that you can see matches.');
  await search.fill('acme');
  await expect(page.getByRole('option', { name: 'Tenant' })).toHaveAccessibleName('acme-payments Tenant');
  await expectUsable(page);
  await search.fill('checkout');
  await search.press('Enter');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('checkout');
  await expect(page.getByRole('button', { name: 'Connect' })).toBeDisabled();
  await page.getByRole('link', { name: 'Explore' }).click();
  await expect(page.getByRole('main')).toContainText('controlplanes.controlplane.kplane.dev/contents');
});
