import { NAMESPACES } from '@/lib/kube/resources';
import { cp } from '../test/support/api';
import { button, card, choose, expect, expectUsable, signIn, test } from './fixtures';

/* A screen claims only what happened. */

test('a dialog that was sent stays, sends once, and its late failure is reported on another page', async ({
  page,
  demo,
}) => {
  const dialog = page.getByRole('dialog');
  const sent = [];
  await page.route(/\/rotate\?confirm=/, (route) => void sent.push(route));
  await signIn(page, demo, 'acme-owner', '/control-planes?q=indexer');
  await page.getByRole('link', { name: 'indexer', exact: true }).click();
  await page.getByRole('link', { name: 'Connect' }).click();
  await button(page, 'Rotate credentials').click();
  await dialog.getByLabel(/to confirm/).fill('indexer');
  await button(dialog, 'Rotate credentials').dblclick();
  await expect(dialog).toContainText('can no longer be cancelled');
  await expect(button(dialog, 'Cancel')).toBeDisabled();
  for (let presses = 0; presses < 3; presses++) await page.keyboard.press('Escape');
  await expect(dialog).toBeVisible();

  await page.goBack();
  await expect(dialog).toBeHidden();
  expect(sent).toHaveLength(1);
  await sent[0].abort();
  await expect(page.getByRole('main').getByRole('alert')).toContainText('Rotate the credentials of indexer failed');
});

test("a blueprint's editor keeps what was typed, and deleting names the Registration that goes", async ({
  page,
  demo,
}) => {
  await signIn(page, demo, 'globex-owner', '/blueprints/new');
  await page.getByLabel('Tenant', { exact: true }).fill('globex');
  await page.getByLabel('Name', { exact: true }).fill('noted');
  await page.getByLabel('Annotations').fill('ticket: see #12');
  await page.getByLabel('Create a Registration').check();
  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Help' }).click();
  await expect(page.getByRole('heading', { name: 'Help' })).toBeVisible();
  await page.goBack();
  await expect(page.getByText('the changes that you had not saved')).toBeVisible();
  await button(page, 'Create blueprint').click();
  await expect(page.getByRole('heading', { name: 'noted' })).toBeVisible();
  await expect(page.getByRole('group', { name: 'YAML' })).toContainText('ticket: "see #12"');

  const api = demo.as('globex-owner');
  await api.post(cp('globex'), { name: 'noted', blueprint: { kind: 'Blueprint', name: 'noted' } });
  await api.post(`${cp('globex', 'noted')}/registrations`, { name: 'by-hand' });
  await expect.poll(async () => (await api.get(cp('globex', 'noted'))).body.ready, { timeout: 120_000 }).toBe(true);
  await page.goto(`${demo.url}/control-planes/globex/noted`);
  await choose(page, 'Delete');
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(
    /Retain.*keeps the data.*Registration noted-services is deleted.*stop resolving: by-hand/,
  );
  await dialog.getByLabel('to confirm').fill('noted');
  await api.delete(`${cp('globex', 'noted')}/registrations/by-hand`);

  // What was typed was for a plan that kept the data.
  await api.patch(cp('globex', 'noted'), { deletionPolicy: 'Destroy' });
  await expect(dialog).toContainText('This erases the data of the control plane globex/noted');
  await expect(dialog.getByLabel('to confirm')).toHaveValue('');
  await api.delete(cp('globex', 'noted'));
});

test('a banner leads an admin to relink a restored organisation', async ({ page, demo }) => {
  const namespace = { metadata: { name: 'restored' } };
  await demo.as('platform-admin').post('/tenants', { name: 'restored', quota: 3 });
  await demo.admin.delete(NAMESPACES, namespace.metadata);
  await signIn(page, demo, 'platform-admin', '/tenants');
  await expect.poll(() => demo.admin.create(NAMESPACES, namespace).then(Boolean, () => false)).toBe(true);

  await expect(page.getByText('1 namespace needs to be relinked')).toBeVisible();
  await page.getByRole('link', { name: 'Review', exact: true }).click();
  await expect(card(page, 'Namespaces that need to be relinked')).toContainText('an organisation, with a quota of 3');
  await expectUsable(page);
  await button(page, 'Relink').click();
  await page.getByLabel(/to confirm/).fill('relink');
  await button(page.getByRole('dialog'), 'Relink').click();
  await expect(page.getByText('needs to be relinked')).toBeHidden();
  expect((await demo.as('platform-admin').get('/tenants/restored')).body.quota).toBe(3);
});
