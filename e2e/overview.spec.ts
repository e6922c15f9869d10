import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { addTenant } from '../test/support/kube';
import { button, card, expect, expectUsable, signIn, test } from './fixtures';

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

test(
  "a developer's overview leads to the next action, and follows their role",
  { tag: '@long' },
  async ({ page, demo }) => {
    const admin = demo.as('platform-admin');
    const [tenant, member] = ['/tenants/acme-payments/members', { kind: 'User', name: 'payments-viewer' }];
    const controlPlanes = '/namespaces/acme-payments/control-planes';
    await admin.post(controlPlanes, { name: 'brief', expiresIn: 14 * 60 });
    await admin.post(controlPlanes, { name: 'cold' });
    await expect.poll(async () => (await admin.get(`${controlPlanes}/cold`)).body.ready).toBe(true);
    await admin.call('PUT', `${controlPlanes}/cold/freeze`, { reason: 'It fills etcd.' });
    await signIn(page, demo, 'payments-viewer', '/overview');
    const needs = card(page, 'Needs attention');
    await expect(card(page, 'Your control planes')).toContainText('checkout');
    await expect(needs).toContainText(/Frozen by a platform admin.*acme-payments\/cold.*It fills etcd/);
    await expect(button(needs, 'Extend').first()).toHaveAccessibleDescription(/acme-payments for the role editor/);
    await expect(card(page, 'By tenant')).toHaveCount(0);
    expect((await demo.as('globex-owner').get('/overview')).body.frozen).toEqual({ items: [], total: 0 });

    await button(page, 'New control plane').focus();
    await expect(page.getByRole('tooltip')).toContainText('for the role editor. An editor can');
    await page.keyboard.press('Escape');
    await expect(page.getByRole('tooltip')).toHaveCount(0);
    await expectUsable(page);

    await page.goto(`${demo.url}/control-planes/acme-payments/dev/explore`);
    const main = page.getByRole('main');
    const refusal = main.getByText('for the role reader').filter({ visible: true });
    await expect(refusal.first()).toBeVisible();
    await admin.post(tenant, { ...member, role: 'reader' });
    await expect(refusal).toHaveCount(0);

    await admin.post(tenant, { ...member, role: 'editor' });
    await page.goto(`${demo.url}/tenants/acme-payments`);
    await button(page, 'New project').focus();
    await expect(page.getByRole('tooltip')).toContainText(/for the role owner.*contact .* is platform@acme\.example/);
    await admin.post(tenant, { ...member, role: 'owner' });
    await expect(button(page, 'New project')).toBeEnabled();
    await admin.delete(`${tenant}?kind=User&name=payments-viewer&force=true`);
    await expect(main).toContainText('You do not have access');

    await admin.post(tenant, { ...member, role: 'viewer' });
    await admin.delete(`${controlPlanes}/cold/freeze`);
    for (const name of ['brief', 'cold']) await admin.delete(`${controlPlanes}/${name}`);
  },
);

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
