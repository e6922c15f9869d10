import { readFileSync } from 'node:fs';
import pLimit from 'p-limit';
import { KPLANE_NAMESPACE, OPERATOR_LABELS } from '@/lib/kplane';
import { resource, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { applyRoles, createCrds } from '@/server/installation/install';
import { startCluster } from '../test/support/cluster';
import { startSandbox } from '../test/support/sandbox';
import { button, choose, expect, expectUsable, signIn, test } from './fixtures';

const LONG_NAME = 'research-protein-folding-simulation-europe-west-gpu-batch-01';

const PODS = resource('v1', 'Pod', 'pods');

/** No kubelet ever stops this pod, so a run waits at its first step until the test deletes it. */
async function addOperatorPod(admin) {
  await admin.create(SERVICE_ACCOUNTS, { metadata: { namespace: KPLANE_NAMESPACE, name: 'default' } });
  const metadata = { namespace: KPLANE_NAMESPACE, name: 'operator', labels: OPERATOR_LABELS };
  await admin.create(PODS, { metadata, spec: { containers: [{ name: 'manager', image: 'operator' }] } });
  return metadata;
}

async function downloaded(page, control) {
  const [download] = await Promise.all([page.waitForEvent('download'), control.click()]);
  return readFileSync(await download.path(), 'utf8');
}

async function confirm(page, word, verb) {
  await page.getByRole('dialog').getByRole('textbox').fill(word);
  await page.getByRole('dialog').getByRole('button', { name: verb }).click();
}

test(
  'an admin walks the whole wizard, cleans up, and moves a control plane there and back',
  { tag: '@slow' },
  async ({ page, context }) => {
    test.setTimeout(300_000);
    const sandbox = await startSandbox('legacy');
    try {
      await expect
        .poll(async () => (await sandbox.as('platform-admin').get('/control-planes?status=ready')).body.total)
        .toBe(4);
      const pod = await addOperatorPod(sandbox.admin);
      await signIn(page, sandbox, 'platform-admin');
      await page.getByRole('link', { name: 'Open the migration wizard' }).click();
      await expect(page.getByRole('region', { name: 'Operator' })).toContainText('sandbox-operator:1');
      await expect(page.getByText('destroy the data of 1 control plane')).toBeVisible();
      await expectUsable(page);

      await button(page, 'Continue to assign').click();
      await expect(button(page, 'Continue to review')).toBeDisabled();
      await button(page, 'Label rule').click();
      await page.getByLabel('Label key').fill('team');
      const upload = (text) =>
        page
          .getByLabel('Import a file')
          .setInputFiles({ name: 'm.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
      await upload('Name;Namespace\r\n<b>shop</b>;retail');
      await expect(
        page.getByText('Line 2: there is no cluster-scoped control plane named "<b>shop</b>"'),
      ).toBeVisible();
      await upload('Name;Namespace\r\nstorefront;retail');
      await expect(page.getByText('4 of 4 control planes assigned')).toBeVisible();
      await page.reload();
      await expect(page.getByLabel('Namespace for storefront')).toHaveValue('retail');
      expect(await downloaded(page, button(page, 'Export CSV'))).toContain(`${LONG_NAME},globex,`);
      await expectUsable(page);

      await button(page, 'Continue to review').click();
      await button(page, 'Keep storefront in default').click();
      await page.getByLabel('Operator image').fill('my operator');
      await page.keyboard.press('Enter');
      await expect(page.getByLabel('Operator image')).toHaveAccessibleDescription(/^Enter an image, such as /);
      for (const [image, verdict] of [
        ['planedeck.invalid/sandbox-operator:1', /^1 blocker/],
        ['', /^0 blockers/],
      ]) {
        await page.getByLabel('Operator image').fill(image);
        await page.keyboard.press('Enter');
        await expect(page.getByRole('heading', { name: verdict })).toBeVisible();
      }
      const access = page.getByRole('region', { name: 'Who will have access' });
      await expect(access.getByRole('row', { name: /auditor/ })).toContainText('Every namespace');
      await expect(access.getByRole('row', { name: /acme-owner/ })).toContainText('download kubeconfigs');
      expect(await downloaded(page, button(page, 'Manifests'))).toContain('name: storefront\n  namespace: default');
      expect(JSON.parse(await downloaded(page, button(page, 'Plan'))).newNamespaces).toEqual(['globex']);
      await expectUsable(page);

      // The click that leaves the field asks for a new plan too.
      await page.getByLabel('Operator image').fill('planedeck.invalid/sandbox-operator:1');
      await button(page, 'Migrate 4 control planes').click();
      await expect(page.getByRole('dialog')).toContainText('Resolve 1 blocker first');
      await page.keyboard.press('Escape');
      await page.getByLabel('Operator image').fill('');
      await page.keyboard.press('Enter');
      await expect(page.getByRole('heading', { name: /^0 blockers/ })).toBeVisible();
      await button(page, 'Migrate 4 control planes').click();
      await confirm(page, 'migrate', 'Start');
      await expect(page.getByText('You can close this tab')).toBeVisible();
      const url = page.url();
      await page.close();

      const tab = await context.newPage();
      await tab.goto(`${sandbox.url}/names`);
      await expect(tab.getByText('A migration is running')).toBeVisible();
      await tab.goto(url);
      await expect(tab.getByRole('region', { name: 'Steps' })).toBeVisible();
      await expectUsable(tab);
      await sandbox.admin.delete(PODS, pod);
      await expect(tab.getByText(/not renewed until it does, and the first expires in (23h|1d)/)).toBeVisible({
        timeout: 150_000,
      });
      await expectUsable(tab);
      await button(tab, 'Abandon').click();
      await expect(tab.getByRole('dialog').getByRole('row', { name: /payments/ })).toContainText('It has moved.');
      await expectUsable(tab);
      await confirm(tab, url.split('/').at(-1), 'Abandon');
      await expect(tab.getByText('It was abandoned')).toBeVisible();
      await expectUsable(tab);
      await button(tab, 'Resume').click();
      await tab.getByLabel('Operator image').fill('example.com/operator:v0.0.15');
      await button(tab, 'Start the operator').click();
      await expect(tab.getByText('Succeeded')).toBeVisible();
      await expect(tab.getByText(/^(\d+) of \1 objects intact/)).toBeVisible();
      await expect(tab.getByText(/A migration is/)).toBeHidden();
      expect(
        JSON.parse(await downloaded(tab, tab.getByRole('link', { name: 'Report' }))).comparisons.length,
      ).toBeGreaterThan(10);
      await expectUsable(tab);
      await button(tab, 'Delete 2 unused namespaces').click();
      await confirm(tab, 'clean up', 'Delete');
      await expect(tab.getByText('Unused', { exact: true })).toHaveCount(0);
      await button(tab, 'Delete backup').click();
      await confirm(tab, tab.url().split('/').at(-1), 'Delete');
      await expect(tab.getByText('deleted the backup')).toBeVisible();
      await expect(button(tab, 'Roll back')).toBeDisabled();

      await tab.goto(`${sandbox.url}/control-planes/acme/payments`);
      await choose(tab, 'Move');
      await expect(tab.getByLabel('From tenant')).toHaveValue('acme');
      await tab.getByLabel('To tenant').fill('globex');
      await tab.keyboard.press('Enter');
      await expect(tab.getByText('Shared kubeconfigs keep working after the move')).toBeVisible();
      await expectUsable(tab);
      await button(tab, 'Move 1 control plane').click();
      await expect(tab.getByRole('dialog')).toContainText(
        'acme-owner loses admin access to the control plane acme/payments',
      );
      await confirm(tab, 'move', 'Start');
      await expect(tab.getByText('Succeeded')).toBeVisible();
      await button(tab, 'Roll back').click();
      await expect(tab.getByRole('dialog')).toContainText('acme-owner gains admin access');
      await expectUsable(tab);
      await confirm(tab, tab.url().split('/').at(-1), 'Roll back');
      await expect(tab.getByText('Rolled back', { exact: true })).toBeVisible();
      expect(await sandbox.admin.get(CONTROL_PLANES, { namespace: 'acme', name: 'payments' })).toBeDefined();
    } finally {
      await sandbox.stop();
    }
  },
);

test('5,000 control planes are assigned by rule and in bulk, and reviewed', { tag: '@slow' }, async ({ page }) => {
  const cluster = await startCluster();
  try {
    await applyRoles(cluster.admin);
    await createCrds(cluster.admin, kplaneCrds('Cluster'));
    const limit = pLimit(16);
    const create = (name) => limit(() => cluster.admin.create(CONTROL_PLANES, { metadata: { name }, spec: {} }));
    await Promise.all(Array.from({ length: 5000 }, (_, index) => create(`${index % 5 ? 'web' : 'db'}-${index}`)));
    const { url } = await cluster.serve(['--read-only']);
    await page.request.post(`${url}/api/v1/sign-in`, {
      data: { token: cluster.tokens.admin },
      headers: { Origin: url },
    });
    await page.goto(`${url}/migrations/new?screen=assign`);

    await button(page, 'Prefix rule').click();
    await page.getByLabel('Name prefix').pressSequentially('web-');
    await page.getByLabel('Target namespace').pressSequentially('frontend');
    await expect(page.getByText('4,000 of 5,000 control planes assigned')).toBeVisible();
    await page.getByLabel('Only unassigned').check();
    await page.getByLabel('Select all').check();
    await page.getByLabel('Namespace for the selected').fill('data');
    await button(page, 'Assign 1,000 selected').click();
    await page.reload();
    await expect(page.getByText('5,000 of 5,000 control planes assigned')).toBeVisible();
    expect(await page.getByRole('row').count()).toBeLessThan(100);

    await button(page, 'Continue to review').click();
    await expect(button(page, 'Migrate 5,000 control planes')).toHaveAccessibleDescription(/--read-only/);
  } finally {
    await cluster.stop();
  }
});
