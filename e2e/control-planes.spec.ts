import { readFileSync } from 'node:fs';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { refOf } from '../lib/kube/object';
import { EVENTS, ROLE_BINDINGS, typeMeta } from '../lib/kube/resources';
import { cp } from '../test/support/api';
import { addTenant, kubectl } from '../test/support/kube';
import { button, card, choose, expect, expectUsable, menuItem, openDetails, searchBar, signIn, test } from './fixtures';

const LONG_NAME = 'checkout-europe-west-primary-blue-green-canary-replica-set-numb';

test('a tenant creates a control plane, sees it turn Ready, and uses it with kubectl', async ({ page, demo }) => {
  await signIn(page, demo, 'payments-editor');
  await page.getByRole('link', { name: 'New control plane' }).click();
  await expect(page.getByLabel('Tenant', { exact: true })).toHaveValue('acme-payments');
  await page.evaluate(() => (window['neverReloaded'] = true));

  const name = page.getByLabel('Name', { exact: true });
  const namespace = page.getByRole('figure', { name: 'Management namespace' });
  await name.pressSequentially('dev');
  await expect(namespace).toContainText('kplane-cp-acme-payments-dev');
  await expect(page.getByRole('button', { name: 'Create control plane' })).toBeDisabled();
  await expect(name).toHaveAccessibleDescription(/already exists/);
  await expect(page.getByRole('main').getByRole('alert')).toHaveCount(0);
  await page.getByRole('button', { name: 'Use dev-2' }).click();
  await expect(name).toHaveValue('dev-2');

  await name.fill(LONG_NAME);
  await expect(namespace).toContainText('59 / 63');
  await expect(namespace.getByRole('deletion')).toHaveText('ry-blue-green-canary-replica-set-numb');
  await expect(page.getByRole('radio', { name: 'standard: Default' })).toBeChecked();
  await expect(page.getByRole('group', { name: 'YAML' })).toBeHidden();
  await page.getByRole('radio', { name: 'standard: development' }).check();
  await expect(page.getByRole('note', { name: 'Summary' })).toContainText(/It expires .* erases its data for good/);
  await page.getByRole('button', { name: 'More settings' }).click();
  await page.getByLabel('Labels').fill('team=checkout');
  await page.getByRole('radio', { name: 'standard: Default' }).check();
  await expect(page.getByRole('group', { name: 'YAML' })).toContainText('team: checkout');
  await expect(page.getByRole('group', { name: 'YAML' })).toContainText(
    'clusterPath: acme-payments-checkout-europe-west-primary-blue-green-de61c775',
  );
  await expectUsable(page);
  await page.getByRole('button', { name: 'Create control plane' }).click();

  await expect(card(page, 'Health').getByRole('heading', { name: /^It is (working|running)/ })).toBeVisible();
  expect(await page.evaluate(() => window['neverReloaded'])).toBe(true);
  await expect(page.getByRole('region', { name: 'What is in it' })).toContainText(/\d namespaces.*Counted/);
  await expect(card(page, 'Backup')).toContainText('It is not backed up');
  await expectUsable(page);
  await page.getByRole('link', { name: 'Connect' }).click();
  await expect(page.getByRole('region', { name: 'Shared kubeconfig', exact: true })).toContainText(
    'Only platform admins',
  );
  await expectUsable(page);

  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Download my kubeconfig' }).click();
  expect((await download).suggestedFilename()).toBe(`acme-payments_${LONG_NAME}.admin.kubeconfig`);
  const kubeconfig = readFileSync(await (await download).path(), 'utf8');
  expect(await kubectl(kubeconfig, ['create', 'configmap', 'hello'])).toEqual({
    ok: true,
    output: 'configmap/hello created\n',
  });

  await openDetails(page, 'Events');
  await expect(page.getByText("kplane's operator writes none")).toBeVisible();
  const { metadata } = await demo.admin.get(CONTROL_PLANES, { namespace: 'acme-payments', name: LONG_NAME });
  const involvedObject = {
    ...typeMeta(CONTROL_PLANES),
    namespace: metadata.namespace,
    name: LONG_NAME,
    uid: metadata.uid,
  };
  await demo.admin.create(EVENTS, {
    metadata: { namespace: metadata.namespace, name: 'synced' },
    involvedObject,
    reason: 'Synced',
  });
  await expect(page.getByText('Synced')).toBeVisible();

  await choose(page, 'Delete');
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('Data is kept when deleted (Retain, set by the class starter)');
  await expect(dialog.getByRole('button', { name: 'Delete' })).toBeDisabled();
  await expectUsable(page);
  await dialog.getByRole('textbox').fill(LONG_NAME);
  await page.keyboard.press('Enter');
  await expect(page.getByText('This control plane has been deleted')).toBeVisible();

  await page.goto(`${demo.url}/control-planes/new?name=${LONG_NAME}`);
  await expect(page.getByText('Data that an earlier control plane left')).toBeVisible();
});

test(
  'a create whose reply is lost leads to what it made, and to no duplicate',
  { tag: '@long' },
  async ({ page, demo }) => {
    await signIn(page, demo, 'globex-owner', '/control-planes/new?namespace=globex&name=cut&expiresIn=soon');
    // A mistake in a folded field unfolds it.
    await expect(page.getByLabel('Expires in')).toHaveAttribute('aria-invalid', 'true');
    await page.getByLabel('Expires in').clear();
    await page.route(/\/namespaces\/globex\/control-planes\?/, async (route) => {
      await route.fetch();
      await route.abort();
    });
    await page.getByRole('button', { name: 'Create control plane' }).click();
    await expect(page.getByText('globex/cut has been created')).toBeVisible();
    await expect(page.getByRole('button', { name: 'Use cut-2' })).toBeHidden();
    await page.reload();
    await page.getByRole('link', { name: 'Open the control plane' }).click();
    await expect(page).toHaveURL(/control-planes\/globex\/cut$/);
    await demo.admin.delete(CONTROL_PLANES, { namespace: 'globex', name: 'cut' });
  },
);

test('the fleet is searched, filtered, sorted and paged through its URL', async ({ page, demo }) => {
  const names = page.locator('tbody tr td:nth-child(2) a span[title]');
  const shown = () => names.evaluateAll((spans) => spans.map((span) => span.getAttribute('title')));
  const inRail = page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Control planes' });
  const chips = page.getByRole('list', { name: 'Filters' }).getByRole('listitem');
  await signIn(page, demo, 'acme-owner', '/control-planes?label=env&limit=2');
  await expect.poll(shown).toEqual(['checkout', 'dev']);
  await expect(page.locator('body')).not.toContainText('globex');
  await expectUsable(page);

  await page.getByRole('button', { name: 'Next' }).click();
  await expect.poll(shown).toEqual(['indexer']);
  await page.getByRole('button', { name: 'Name', exact: true }).click();
  await page.getByRole('button', { name: 'Name', exact: true }).click();
  await expect.poll(shown).toEqual(['indexer', 'dev']);

  await searchBar(page).fill('ten');
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await expect(page.getByRole('option')).toHaveText(['acme-payments 2', 'acme-search 1']);
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await expect(chips).toHaveText(['label env', 'tenant acme-payments']);
  await searchBar(page).pressSequentially('CHECK');
  await expect.poll(shown).toEqual(['checkout']);
  await page.reload();
  await expect(searchBar(page)).toHaveValue('CHECK');
  await expect.poll(shown).toEqual(['checkout']);

  await searchBar(page).fill('label:a=b=c');
  await page.keyboard.press('Enter');
  await expect(searchBar(page)).toHaveAccessibleDescription(/is not a label selector/);
  await searchBar(page).fill('');
  for (const key of ['Backspace', 'ArrowLeft', 'Backspace']) await page.keyboard.press(key);
  await expect(chips).toHaveText(['tenant acme-payments']);
  await page.keyboard.type('CHECK class:ephemeral\n');
  await expect(page.getByText('No control plane matches')).toBeVisible();
  await inRail.click();
  await expect(searchBar(page)).toHaveValue('');
  await searchBar(page).fill('checkout');
  await page.getByRole('link', { name: 'checkout', exact: true }).click();
  await expect(page.getByRole('heading', { name: 'checkout' })).toBeVisible();
  await page.goBack();
  await expect(searchBar(page)).toHaveValue('checkout');
  await inRail.click();
  await expect(searchBar(page)).toHaveValue('');
  // The router still takes the URL for the bare one, and must clear the filter all the same.
  await searchBar(page).fill('nothing');
  await inRail.click();
  await expect(searchBar(page)).toHaveValue('');
  await page.goto(`${demo.url}/control-planes?namespace=globex`);
  await expect(page.getByText('You need the permission "list"')).toBeVisible();
});

test('a row keeps its place while it has the focus or an open menu', async ({ page, demo }) => {
  const names = page.locator('tbody tr td:nth-child(2) a');
  const label = (key, held) => demo.admin.patch(CONTROL_PLANES, refOf(key), { metadata: { labels: { held } } });
  await label('acme-search/indexer', 'yes');
  await signIn(page, demo, 'platform-admin', '/control-planes?label=held');
  await page.mouse.move(0, 0);
  await names.focus();

  await label('acme-payments/checkout', 'yes');
  await expect(names).toHaveText([/indexer/, /checkout/]);
  await expect(names.first()).toBeFocused();
  await searchBar(page).focus();
  await expect(names).toHaveText([/checkout/, /indexer/]);

  // An open menu keeps its control plane when a row is added above it, even though the pointer has left.
  await page.getByRole('button', { name: 'Actions for acme-search/indexer' }).click();
  await page.mouse.move(0, 0);
  await label('acme-payments/dev', 'yes');
  await expect(names).toHaveText([/checkout/, /indexer/, /dev/]);
  await expect(
    page.getByRole('group', { name: 'acme-search/indexer' }).getByRole('link', { name: 'Connect' }),
  ).toHaveAttribute('href', '/control-planes/acme-search/indexer/access');
  for (const key of ['acme-search/indexer', 'acme-payments/checkout', 'acme-payments/dev']) await label(key, null);
});

test('an edit shows its YAML, and does not overwrite a change made meanwhile', async ({ page, demo }) => {
  const ref = { namespace: 'globex', name: 'edited' };
  // Dedicated never becomes Ready, so the operator writes its status once and then leaves it alone.
  await demo.admin.create(CONTROL_PLANES, {
    metadata: { ...ref, finalizers: ['example.com/backup'] },
    spec: { mode: 'Dedicated' },
  });
  await signIn(page, demo, 'globex-owner', '/control-planes/globex/edited');
  await expect(page.getByText('kplane runs only Virtual control planes.')).toBeVisible();
  await openDetails(page);

  await page.getByRole('button', { name: 'Edit', exact: true }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Labels').fill('<b>team</b>=a');
  await expect(dialog.getByText('has the key "<b>team</b>"')).toBeVisible();
  await dialog.getByLabel('Labels').fill('team=mine');
  await dialog.getByLabel('Deletion policy').selectOption('Destroy');
  await expect(dialog.getByRole('group', { name: 'YAML' })).toContainText('deletionPolicy: Destroy');
  await expect(dialog.getByText('a deletion will erase the data of')).toBeVisible();
  await dialog.getByLabel('to confirm').fill('edited');
  await expectUsable(page);

  await demo.admin.patch(CONTROL_PLANES, ref, { metadata: { labels: { owner: 'theirs' } } });
  await expect(page.getByText('owner=theirs')).toBeAttached();
  await dialog.getByRole('button', { name: 'Save' }).click();
  await dialog.getByRole('button', { name: 'Load the latest' }).click();
  await expect(dialog.getByLabel('Labels')).toHaveValue('owner=theirs\nteam=mine');
  await expect(dialog.getByLabel('Deletion policy')).toHaveValue('Destroy');
  await dialog.getByLabel('Deletion policy').selectOption('');
  await demo.admin.patch(CONTROL_PLANES, ref, { status: { endpoint: 'https://a.test' } }, { subresource: 'status' });
  await dialog.getByLabel('Labels').fill('tier=gold');
  await expect(dialog.getByRole('group', { name: 'YAML' })).toContainText('tier: gold');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(dialog).toBeHidden();
  expect((await demo.admin.get(CONTROL_PLANES, ref)).metadata.labels).toEqual({ tier: 'gold' });

  await page.getByRole('navigation', { name: 'Control plane', exact: true }).getByText('Overview').click();
  await demo.as('globex-owner').delete(cp('globex', 'edited'));
  await expect(page.getByRole('listitem').filter({ hasText: 'example.com/backup' })).toContainText(
    'It belongs to another controller',
  );
  await expect(page.getByText('controlplane.kplane.dev/finalizer')).toBeHidden();
  await demo.admin.patch(CONTROL_PLANES, ref, { metadata: { finalizers: null } });
  await expect(page.getByText('This control plane has been deleted')).toBeVisible();
});

test('Registrations are added, edited and removed', async ({ page, demo }) => {
  await signIn(page, demo, 'payments-editor', '/control-planes/acme-payments/dev/registrations');
  await page.getByRole('button', { name: 'Add a Registration' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Name', { exact: true }).fill('workers');
  await dialog.getByLabel('Kubeconfig Secret').fill('kplane-cp-globex-research-dev/controlplane-dev-kubeconfig');
  await expect(dialog.getByRole('alert')).toContainText('is outside this namespace');
  await dialog.getByLabel('Kubeconfig Secret').clear();
  await dialog.getByRole('button', { name: 'Add' }).click();

  const row = page.getByRole('listitem').filter({ hasText: 'workers' });
  await expect(row).toContainText('kplane-cp-acme-payments-dev/controlplane-dev-kubeconfig');
  await expectUsable(page);
  await page.getByRole('button', { name: 'Edit workers' }).click();
  await dialog.getByLabel('Workloads').check();
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(row).toContainText(/WorkloadsOff.*runs workloads/);
  await expect(row).not.toContainText('Ready');

  await page.getByRole('button', { name: 'Remove workers' }).click();
  await dialog.getByRole('textbox').fill('workers');
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await expect(page.getByText('No Registrations')).toBeVisible();
});

test('a viewer is told which permission is missing, and keeps no token in the browser', async ({
  page,
  demo,
  context,
}) => {
  await page.goto(demo.url);
  await expect(page.getByRole('button', { name: 'globex-owner' })).toBeVisible();
  await expectUsable(page);
  await page.goto(`${demo.url}/control-planes/acme-payments/dev`);
  await page.getByLabel('Kubernetes token').fill(demo.tokens['payments-viewer']);
  await page.keyboard.press('Enter');

  const connect = page.getByRole('button', { name: 'Connect' });
  await expect(connect).toBeDisabled();
  await expect(connect).toHaveAccessibleDescription(
    /"get" on controlplanes\.controlplane\.kplane\.dev\/contents in acme-payments/,
  );
  await expect(await menuItem(page, 'Delete')).toHaveAccessibleDescription(/"delete"/);
  expect(JSON.stringify(await context.storageState())).not.toContain(demo.tokens['payments-viewer']);

  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
  expect((await page.request.get(`${demo.url}/api/v1/session`)).status()).toBe(401);
});

test('the name preview draws the three profiles side by side', async ({ page, demo }) => {
  await signIn(page, demo, 'platform-admin', '/names');
  await page.getByLabel('Tenant', { exact: true }).fill('acme-payments-platform-production');
  await page.getByLabel('Name', { exact: true }).fill('checkout-europe-west-primary');
  const profile = (name) => page.getByRole('region', { name: `Profile: ${name}` });
  await expect(profile('cluster').getByLabel('Copy kplane-cp-checkout-europe-west-primary')).toBeVisible();
  await expect(profile('namespaced').getByLabel('Copy kplane-cp-checkout-europe-west-primary-c3d14b77')).toBeVisible();
  await expect(
    profile('qualified').getByLabel('Copy kplane-cp-acme-payments-platform-production-checko-c3d14b77'),
  ).toBeVisible();
  await expect(profile('qualified')).toContainText('This cluster');
  await expectUsable(page);
});

test('eight tabs stay live over HTTP/1.1, and lose a namespace when its binding goes', async ({
  page,
  demo,
  context,
}) => {
  await addTenant(demo.admin, 'tabs', { 'payments-viewer': 'viewer' });
  await signIn(page, demo, 'payments-viewer', '/control-planes?q=tabs');
  const tabs = [];
  while (tabs.length < 8) {
    tabs.push(await context.newPage());
    await tabs.at(-1).goto(`${demo.url}/control-planes?q=tabs`);
    await expect(tabs.at(-1).getByText('No control plane matches')).toBeVisible();
  }
  // The first tab holds the stream, so another has to take it over.
  await page.close();

  await demo.admin.create(CONTROL_PLANES, { metadata: { namespace: 'tabs', name: 'shared' }, spec: {} });
  for (const tab of tabs) await expect(tab.getByRole('link', { name: 'shared' })).toBeVisible();
  await demo.admin.delete(ROLE_BINDINGS, { namespace: 'tabs', name: 'planedeck-viewer:payments-viewer' });
  for (const tab of tabs) await expect(tab.getByRole('link', { name: 'shared' })).toBeHidden();
  await demo.admin.delete(CONTROL_PLANES, { namespace: 'tabs', name: 'shared' });
});

test('a platform admin freezes a control plane, sees why on its page, and lifts the freeze', async ({ page, demo }) => {
  await demo.as('platform-admin').post(cp('acme-payments'), { name: 'noisy' });
  await signIn(page, demo, 'platform-admin', '/control-planes/acme-payments/noisy');
  const dialog = page.getByRole('dialog');
  await choose(page, 'Freeze');
  await dialog.getByLabel('Reason').fill('It writes 1 MB a second');
  await expect(dialog).toContainText('Shared kubeconfigs that were downloaded');
  await button(dialog, 'Freeze').click();
  await expect(page.getByText('A platform admin has frozen this control plane')).toBeVisible();
  await button(page, 'Change the reason').click();
  await dialog.getByLabel('Reason').fill('Ask in #platform');
  await button(dialog, 'Save').click();
  await expect(page.getByRole('paragraph').getByText('Ask in #platform', { exact: true })).toBeVisible();

  await choose(page, 'Lift freeze');
  await button(dialog, 'Lift freeze').click();
  await expect(page.getByText('A platform admin has frozen this control plane')).toBeHidden();
  await demo.admin.delete(CONTROL_PLANES, { namespace: 'acme-payments', name: 'noisy' });
});
