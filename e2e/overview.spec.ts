import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { addTenant } from '../test/support/kube';
import { card, expect, expectUsable, signIn, test } from './fixtures';

test('the overview sums up the fleet, and for a tenant only their part', async ({ page, demo }) => {
  await demo.admin.create(CONTROL_PLANES, {
    metadata: { namespace: 'default', name: 'unsupported' },
    spec: { mode: 'Dedicated' },
  });
  await signIn(page, demo, 'platform-admin', '/overview');
  await expect(card(page, 'By tenant')).toContainText('globex');
  await expect(card(page, 'By tenant')).not.toContainText('acme-payments');
  await expect(card(page, 'By class')).toContainText('starter');
  await expect(card(page, 'Needs attention')).toContainText('Control planes share their data');
  await expectUsable(page);
  await card(page, 'Health').getByRole('link', { name: 'Failing' }).click();
  await expect(page.getByRole('row').filter({ hasText: 'unsupported' })).toBeVisible();
  await demo.admin.delete(CONTROL_PLANES, { namespace: 'default', name: 'unsupported' });

  const own = await demo.as('payments-viewer').get('/overview');
  expect(own.body.total).toBe((await demo.as('payments-viewer').get('/control-planes')).body.total);
  expect(own.body.byTenant.items.map(({ name }) => name)).toEqual(['acme-payments']);
});

test('a hidden tab fetches nothing, and catches up when it is shown', async ({ page, context, demo }) => {
  const setHidden = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, hidden);
  const add = (name) =>
    demo.admin.create(CONTROL_PLANES, { metadata: { namespace: 'unseen', name }, spec: { mode: 'Dedicated' } });
  await addTenant(demo.admin, 'unseen');
  await signIn(page, demo, 'platform-admin', '/control-planes?namespace=unseen');
  const shown = await context.newPage();
  await shown.goto(page.url());
  await setHidden(true);
  // Whatever was under way when it was hidden has ended by the time that the other tab shows this.
  await add('first');
  await expect(shown.getByRole('link', { name: 'first', exact: true })).toBeVisible();

  const requests = [];
  page.on('request', (request) => request.url().includes('/api/') && requests.push(request.url()));
  await add('second');
  await expect(shown.getByRole('link', { name: 'second', exact: true })).toBeVisible();
  expect(requests).toEqual([]);
  await setHidden(false);
  await expect(page.getByRole('link', { name: 'second', exact: true })).toBeVisible();
});
