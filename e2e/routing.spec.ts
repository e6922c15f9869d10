import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { cp } from '../test/support/api';
import { addTenant, clientFor } from '../test/support/kube';
import { button, card, expect, expectUsable, signIn, test } from './fixtures';

test('a broken URL says where it breaks, and a previewed fix mends it', async ({ page, demo }) => {
  await signIn(page, demo, 'platform-admin', '/control-planes/umbrella/billing/routing');
  const external = card(page, 'External URL');
  await expect(external.getByRole('group', { name: 'ReferenceGrant' })).toContainText('the gateway answers 500');
  await expect(external).toContainText('not probed');
  await expect(card(page, 'Join URL')).toContainText('The cluster path is there twice');
  await expect(external.getByRole('group', { name: 'Route', exact: true })).toBeHidden();
  await external.getByRole('button', { name: /Route.* hops OK/ }).click();
  await external.getByRole('button', { name: /^Route/ }).click();
  await external.getByText('HTTPRoute YAML').click();
  await expect(external).toContainText('replacePrefixMatch: /clusters/billing/control-plane');
  await expectUsable(page);

  await external.getByRole('group', { name: 'ReferenceGrant' }).getByRole('button', { name: 'Add the grant' }).click();
  await expect(page.getByRole('dialog')).toContainText('kind: ReferenceGrant');
  await page.getByRole('button', { name: 'Apply' }).click();
  await expect(external).not.toContainText('Broken');

  const conditions = [{ type: 'Accepted', status: 'False', reason: 'UnsupportedValue' }];
  const status = { parents: [{ parentRef: { namespace: 'gateway-system', name: 'kplane' }, conditions }] };
  await demo.admin.patch(
    HTTP_ROUTES,
    { namespace: 'umbrella', name: 'billing-route' },
    { status },
    { subresource: 'status' },
  );
  await expect(external).toContainText('It disagrees with the objects');
});

test('a live check is offered only for an allowed origin', async ({ page, demo }) => {
  await expect
    .poll(async () => (await demo.as('payments-viewer').get(cp('acme-payments', 'dev'))).body.ready)
    .toBe(true);
  await signIn(page, demo, 'payments-viewer', '/control-planes/acme-payments/dev/routing');
  const kubectl = card(page, 'How kubectl gets here');
  await expect(kubectl).toContainText('/k8s/acme-payments/dev');
  await expect(kubectl.getByRole('group', { name: 'Your token' })).toContainText('your role does not let you into it');
  await expect(kubectl.getByRole('button', { name: /Shared server.*Cluster path.*2 hops OK/ })).toBeVisible();
  await card(page, 'External URL').getByRole('button', { name: 'Check live' }).click();
  await expect(page.getByRole('status', { name: 'Live check' })).toContainText('The certificate is trusted');

  await page.goto(`${demo.url}/control-planes/acme-payments/checkout/routing`);
  const check = card(page, 'External URL').getByRole('button', { name: 'Check live' });
  await expect(check).toBeDisabled();
  await expect(check).toHaveAccessibleDescription(/--allow-origin/);
  await expect(card(page, 'Registrations')).toContainText('checkout-services');
});

test('what an object holds is shown as text, and only an http(s) URL is a link', async ({ page, demo }) => {
  const metadata = { namespace: 'odd-urls', name: 'odd' };
  const spec = { externalEndpoint: 'javascript:alert(1)', joinEndpoint: '<img src=x onerror=alert(1)>' };
  await addTenant(demo.admin, metadata.namespace);
  await demo.admin.create(ENDPOINTS, { metadata, spec });
  await demo.admin.create(CONTROL_PLANES, { metadata, spec: { endpointRef: { name: 'odd' } } });

  await signIn(page, demo, 'platform-admin', '/control-planes/odd-urls/odd/routing');
  await expect(card(page, 'External URL')).toContainText(spec.externalEndpoint);
  await expect(card(page, 'Join URL')).toContainText(spec.joinEndpoint);
  await expect(card(page, 'Internal URL')).toContainText('The Endpoint holds no URL');
  await expect(page.getByRole('region', { name: 'URL' }).locator('a, img')).toHaveCount(0);
});

test("the fleet's routing is grouped, and a URL is traced for its own tenant alone", async ({ page, demo }) => {
  const hostOf = async (namespace: string, name: string) =>
    (await demo.as('platform-admin').get(cp(namespace, name))).body.names.hostname.value;
  const trace = async (host: string) => {
    await page.getByLabel('URL to trace').fill(`https://${host}/api/v1/pods`);
    await page.getByRole('button', { name: 'Trace' }).click();
  };
  await signIn(page, demo, 'acme-owner', '/routing');
  const kubectl = card(page, 'How kubectl gets to a control plane');
  await expect(kubectl).toContainText('/k8s/acme-');
  await kubectl.getByRole('combobox').fill('index');
  await kubectl.getByRole('option', { name: 'acme-search/indexer' }).click();
  await expect(kubectl).toContainText('/k8s/acme-search/indexer');
  await kubectl.getByRole('combobox').fill('acme-payments/checkout ');
  await page.keyboard.press('Enter');
  await expect(kubectl).toContainText('/k8s/acme-payments/checkout');
  await kubectl.getByRole('combobox').fill('nothing');
  await page.keyboard.press('Enter');
  await expect(kubectl.getByRole('alert')).toContainText('still that of acme-payments/checkout');
  await expect(kubectl.getByRole('button', { name: /Your token admin.*4 hops OK/ })).toBeVisible();

  await page
    .getByRole('button', { name: /gateway-system\/kplane/ })
    .first()
    .click();
  await expect(page.getByRole('list', { name: 'Control planes' })).toContainText('acme-payments/checkout');
  await trace(await hostOf('acme-payments', 'checkout'));
  await expect(card(page, 'Trace a URL').getByRole('link')).toHaveAccessibleName('acme-payments/checkout');
  await expect(page.getByRole('main')).not.toContainText('globex');
  await expectUsable(page);

  await page
    .getByLabel('URL to trace')
    .fill(`${demo.url.replace('http:', 'https:')}/k8s/acme-payments/dev/api/v1/pods`);
  await page.keyboard.press('Enter');
  await expect(card(page, 'Trace a URL').getByRole('button', { name: /Your token admin.*4 hops OK/ })).toBeVisible();

  await trace(await hostOf('globex', 'shared-services'));
  await expect(card(page, 'Trace a URL')).toContainText('no control plane that you can see');
});

test("a row's badge leads to its findings, and retained data can be reattached or purged", async ({ page, demo }) => {
  await signIn(page, demo, 'platform-admin', '/control-planes?namespace=initech');
  await page.getByRole('link', { name: /Critical/ }).click();
  await expect(page.getByRole('listitem').filter({ hasText: 'ClusterPathShared' })).toContainText('hooli/reports');
  await expectUsable(page);

  await page.getByRole('link', { name: 'Retained data' }).click();
  const row = page.getByRole('listitem').filter({ hasText: 'umbrella/archive' });
  await expect(row).toBeVisible();
  await expectUsable(page);
  await row.getByRole('link', { name: 'Reattach' }).click();
  await expect(page.getByRole('textbox', { name: 'Cluster path' })).toHaveValue('archive');
  await expect(page.getByRole('checkbox', { name: 'Give the data retained' })).toBeChecked();
  await expect(page.getByRole('button', { name: 'Create control plane' })).toBeEnabled();

  await page.goBack();
  await row.getByRole('button', { name: 'Purge' }).click();
  await page.getByLabel('to confirm').fill('archive');
  await page.getByRole('dialog').getByRole('button', { name: 'Purge' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();
  await expect(page.getByRole('main').getByText('archive', { exact: true })).toHaveCount(0);
});

test(
  'an admin resolves a shared path, and its keeper reviews what was left inside',
  { tag: '@long' },
  async ({ page, demo }) => {
    const admin = demo.as('platform-admin');
    const kubeconfig = () => admin.get(`${cp('initech', 'reports')}/kubeconfig?endpoint=internal`);
    await expect.poll(async () => (await kubeconfig()).status).toBe(200);
    const evicted = clientFor((await kubeconfig()).text);
    await evicted.create(SERVICE_ACCOUNTS, { metadata: { namespace: 'default', name: 'left-behind' } });
    await evicted.create(SECRETS, { metadata: { namespace: 'default', name: 'database' } });

    const dialog = page.getByRole('dialog');
    await signIn(page, demo, 'platform-admin', '/control-planes/initech/reports');
    await page.getByRole('link', { name: 'Resolve' }).click();
    await expect(dialog).toContainText('It comes back empty');
    await dialog.getByLabel('initech/reports').and(page.getByRole('checkbox')).check();
    await expect(dialog).toContainText('The tenant initech gains read access to the Secret object default/database');
    await expectUsable(page);
    await dialog.getByLabel(/to confirm/).fill('reports');
    await button(dialog, 'Resolve').click();
    await expect(dialog).toBeHidden({ timeout: 120_000 });

    await page.getByRole('link', { name: 'Review', exact: true }).click();
    await expect(card(page, 'Made inside')).toContainText('serviceaccounts/left-behind');
    await page.goBack();
    await button(page, 'Mark as done').click();
    await dialog.getByLabel(/to confirm/).fill('done');
    await button(dialog, 'Mark as done').click();
    await expect(
      page.getByText('Someone else may have read its Secrets or left a way in', { exact: true }),
    ).toBeHidden();
  },
);
