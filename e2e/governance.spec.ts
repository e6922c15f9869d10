import { CLASSES } from '../lib/schemas/kinds';
import { cp } from '../test/support/api';
import { runCli } from '../test/support/cli';
import { kubectl } from '../test/support/kube';
import { button, card, choose, downloaded, expect, openDetails, signIn, test } from './fixtures';

const TENANT = 'soylent';
const CLASS = 'seven-days';
const EDITOR = 'payments-editor';
const BUSY = cp(TENANT, 'busy');
const BUSY_PAGE = `/control-planes/${TENANT}/busy`;
/** More than the 200 entries that a tenant keeps without a store. */
const WRITES = 220;
const MIB = 2 ** 20;

const configMaps = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: `${prefix}-${index}` },
      data: { filler: 'x'.repeat(20_000) },
    }),
  ).join('\n');

const refused = (words: string) => ({ ok: false, output: expect.stringContaining(words) });

const UNCLASSED = JSON.stringify({
  apiVersion: 'controlplane.kplane.dev/v1alpha1',
  kind: 'ControlPlane',
  metadata: { name: 'forever', namespace: TENANT },
  spec: {},
});

// While a class has limits, every control plane in the sandbox needs a class.
test.afterEach(async ({ demo }) => {
  const admin = demo.as('platform-admin');
  await demo.admin.patch(CLASSES, { name: CLASS }, { metadata: { annotations: null } });
  await admin.delete(`${BUSY}/freeze`);
  await admin.patch(BUSY, { deletionPolicy: 'Destroy' });
  await admin.delete(BUSY);
  await admin.delete(`/tenants/${TENANT}/members?kind=User&name=${EDITOR}`);
  await expect.poll(async () => (await admin.delete(`/classes/${CLASS}`)).status).toBeLessThan(300);
});

test(
  'a platform lead sees a heavy writer, holds it to the rules, and can tell who did what',
  { tag: '@long' },
  async ({ page, browser, demo }) => {
    const admin = demo.as('platform-admin');
    const dialog = page.getByRole('dialog');
    const changeClass = async (changes) => {
      const { metadata } = await demo.admin.get(CLASSES, { name: CLASS });
      const reply = await admin.patch(`/classes/${CLASS}`, { resourceVersion: metadata.resourceVersion, ...changes });
      expect(reply.status, reply.text).toBe(200);
    };
    await admin.post('/tenants', { name: TENANT });
    await admin.post(`/tenants/${TENANT}/members`, { kind: 'User', name: EDITOR, role: 'editor' });
    await admin.post(cp(TENANT), { name: 'busy', controllers: false });
    await admin.post('/classes', { name: CLASS, maxLifetime: 7 * 86_400 });
    const lead = await (await browser.newContext()).newPage();
    await signIn(lead, demo, 'platform-admin', `/tenants/${TENANT}`);
    await signIn(page, demo, EDITOR, `/control-planes/new?namespace=${TENANT}`);

    await test.step('naming no class escapes no limit', async () => {
      const create = () =>
        kubectl(
          demo.adminKubeconfig,
          ['--as', EDITOR, 'create', '--validate=false', '--dry-run=server', '-o', 'yaml', '-f', '-'],
          UNCLASSED,
        );
      expect(await create()).toEqual(refused('needs a class'));
      await changeClass({ default: true });
      await expect.poll(async () => (await create()).output).toMatch(/expires-at: .*classRef:\s+name: seven-days/s);
      await page.getByRole('radio', { name: 'No blueprint' }).check();
      await page.getByLabel('Class', { exact: true }).selectOption(CLASS);
      await expect(card(page, 'Settings')).toContainText('Leave it empty, and its class expires it after 7d.');
    });

    await test.step('what is older than the rule gets a finding, whose advice works', async () => {
      await page.goto(demo.url + BUSY_PAGE);
      await expect(card(page, 'Findings')).toContainText('A control plane has no class');
      await button(page, 'Edit').click();
      await dialog.getByLabel('Class').selectOption(CLASS);
      await expect(dialog).toContainText('needs an expiry at most 7d from now');
      await dialog.getByLabel('Expires in').fill('7d');
      await button(dialog, 'Save').click();
      await expect(page.getByText('A control plane has no class')).toBeHidden();
    });

    await test.step("a tenant's page points out a listed class that has gone", async () => {
      await Promise.all([
        lead.waitForResponse(
          async (reply) => reply.url().endsWith('/classes') && (await reply.text()).includes('retired'),
        ),
        admin.post('/classes', { name: 'retired' }),
      ]);
      await button(lead, 'Change classes').click();
      await lead.getByLabel('Hold it and its projects').check();
      await expect(lead.getByLabel('retired')).toBeChecked();
      await button(lead.getByRole('dialog'), 'Save').click();
      await expect(card(lead, 'Allowed classes')).toContainText('Its projects inherit this list');
      await admin.delete('/classes/retired');
      await expect(card(lead, 'Allowed classes')).toContainText('There is no class named retired.');
    });

    await expect(button(page, 'Download my kubeconfig')).toBeEnabled({ timeout: 120_000 });
    const kubeconfig = await downloaded(page, button(page, 'Download my kubeconfig'));
    const inside = (command: string, input = '') => kubectl(kubeconfig, command.split(' '), input);
    const write = (prefix: string, count: number) => inside('create --validate=false -f -', configMaps(prefix, count));

    await test.step('Usage shows who wrote the most', async () => {
      expect(await write('first', 1)).toMatchObject({ ok: true });
      expect(await write('bulk', WRITES)).toMatchObject({ ok: true });
      await lead.goto(`${demo.url}/usage`);
      await expect(lead.getByRole('row').nth(1)).toContainText(/busy.*soylent.*4\.\d MiB/);
    });

    await test.step('a limit stops the writer, which can still read and delete', async () => {
      await changeClass({ maxBytes: 4 * MIB });
      await expect(card(page, 'Findings')).toContainText('A size limit has been reached');
      expect(await write('more', 1)).toEqual(refused(`The class "${CLASS}" limits this control plane to 4 MiB`));
      expect(await inside('get configmap first-0')).toMatchObject({ ok: true });
      expect(await inside('delete configmap first-0')).toMatchObject({ ok: true });
      await changeClass({ maxBytes: 8 * MIB });
      await expect(page.getByText('A size limit has been reached')).toBeHidden();
      expect(await write('more', 1)).toMatchObject({ ok: true });
    });

    await test.step('a freeze stops it too, and tells its members why', async () => {
      await lead.getByRole('link', { name: 'busy' }).click();
      await choose(lead, 'Freeze');
      await lead.getByLabel('Reason').fill('It fills the shared etcd');
      await button(lead.getByRole('dialog'), 'Freeze').click();
      await expect(page.getByRole('main')).toContainText('It fills the shared etcd');
      expect(await write('frozen', 1)).toEqual(refused('The reason is: It fills the shared etcd.'));
      await choose(lead, 'Lift freeze');
      await button(lead.getByRole('dialog'), 'Lift freeze').click();
      await expect(page.getByText('A platform admin has frozen this control plane')).toBeHidden();
      expect(await write('frozen', 1)).toMatchObject({ ok: true });
    });

    await test.step('the last day needs attention, and kubectl prints a command that extends it', async () => {
      const read = async () => (await inside('get configmap bulk-0')).output;
      expect(await read()).not.toContain('Warning');
      expect((await admin.patch(BUSY, { expiresIn: 14 * 60 })).status).toBe(200);
      await lead.goto(`${demo.url}/overview`);
      await card(lead, 'Needs attention').getByRole('link', { name: 'Expires within a day' }).click();
      await expect(lead.getByRole('main')).toContainText(`planedeck extend busy 7d -n ${TENANT}`);
      const warning = await read();
      expect(warning).toContain('Warning: The control plane busy is about to expire.');
      const extended = await runCli(/run: planedeck (.*)/.exec(warning)[1].split(' '), {
        PLANEDECK_SERVER: demo.url,
        PLANEDECK_TOKEN: demo.tokens[EDITOR],
      });
      expect(extended).toMatchObject({ code: 0 });
      await expect.poll(read).not.toContain('Warning');
    });

    await test.step("the script's writes have pushed nothing out of Activity", async () => {
      const activity = page.getByRole('list', { name: 'Activity' });
      await openDetails(page, 'Activity');
      await expect(activity).toContainText(`configmaps/bulk-${WRITES - 1}`);
      await button(page, 'Older').click();
      await expect(activity).toContainText(`configmaps/bulk-${WRITES - 60}`);
      const csv = await downloaded(page, button(page, 'Export CSV'));
      expect(csv.match(/created configmaps\/bulk-/g)).toHaveLength(WRITES);
      expect(csv).toContain('created the control plane busy');
      await page.getByLabel('User').fill(EDITOR);
      await page.getByLabel('Action', { exact: true }).fill('created configmaps/first');
      await expect(activity.getByRole('listitem')).toHaveText([/payments-editor created configmaps\/first-0/]);

      await page.getByLabel('From (UTC)').fill('2020-02-01');
      await page.getByLabel('To (UTC)').fill('2020-01-01');
      await expect(page.getByLabel('To (UTC)')).toHaveAccessibleDescription(/must not come before the start/);
      await page.getByLabel('To (UTC)').fill('2020-03-01');
      await expect(page.getByText('Nothing matches')).toBeVisible();
    });

    await test.step('an auditor gets who has access, as the filters say', async () => {
      await lead.goto(`${demo.url}/access/history`);
      await lead.getByLabel('Who', { exact: true }).fill(EDITOR);
      await lead.getByLabel('Tenant', { exact: true }).fill(TENANT);
      const csv = await downloaded(lead, button(lead, 'Export CSV'));
      expect(csv).toContain(`role,User,${EDITOR},${TENANT},(all),admin,editor,`);
      expect(csv).not.toContain('acme-payments');
      await expect(card(lead, 'Grants')).toContainText(EDITOR);
      await expect(card(lead, 'Grants')).not.toContainText('acme-payments');
    });

    await lead.context().close();
  },
);
