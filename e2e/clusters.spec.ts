import { CONFIG_MAPS } from '../lib/kube/resources';
import { cp } from '../test/support/api';
import { removeDirectory, runCli, scratchDirectory } from '../test/support/cli';
import { addControlPlane } from '../test/support/inside';
import { clientFor } from '../test/support/kube';
import { button, downloaded, expect, expectUsable, signIn } from './fixtures';
import { startLinked, test } from './linked';

const ADMIN = 'platform-admin';
const SETTINGS = { namespace: 'default', name: 'settings' };

test(
  'two clusters are one live list, a control plane is copied between them, and one is killed',
  { tag: '@long' },
  async ({ page }) => {
    test.slow();
    const { dev, prod, stop } = await startLinked();
    const home = scratchDirectory();
    const cli = (...args) => runCli(args, { XDG_CONFIG_HOME: home });
    const rows = page.locator('tbody tr');
    const row = (cluster, name) => rows.filter({ hasText: cluster }).filter({ hasText: name });
    const state = (cluster) =>
      page.getByRole('list', { name: 'Clusters' }).getByRole('listitem').filter({ hasText: cluster });
    try {
      for (const sandbox of [dev, prod]) {
        await sandbox.as(ADMIN).post('/tenants', { name: 'shop' });
        expect(await cli('login', sandbox.url, '--token', sandbox.tokens[ADMIN])).toMatchObject({ code: 0 });
      }

      await test.step('a cluster that is signed out is named', async () => {
        await signIn(page, dev, ADMIN, '/clusters');
        await expect(state('prod')).toContainText('Signed out');
        await signIn(page, prod, ADMIN);
        await page.goto(`${dev.url}/clusters`);
      });

      await test.step('a change in dev appears', async () => {
        const { client } = await addControlPlane(dev.as(ADMIN), 'shop', 'original', { className: undefined });
        await client.create(CONFIG_MAPS, { metadata: SETTINGS, data: { size: 'large' } });
        await expect(row('dev', 'original')).toContainText('Ready');
      });

      await test.step('a copy appears in prod, and has the data', async () => {
        const copied = await cli('create', 'twin', '--server=prod', '-n', 'shop', '--from=dev:shop/original', '--wait');
        expect(copied.code, copied.stderr).toBe(0);
        await expect(row('prod', 'twin')).toContainText('Ready');
        const inside = clientFor((await prod.as(ADMIN).get(`${cp('shop', 'twin')}/kubeconfig`)).text);
        expect((await inside.get(CONFIG_MAPS, SETTINGS)).data).toEqual({ size: 'large' });
        await expectUsable(page);
      });

      await test.step('search and the CSV cover both, and a row leads to its own Planedeck', async () => {
        const csv = await downloaded(page, button(page, 'Export CSV'));
        expect(csv).toMatch(/^\ufeffcluster,name,.*\ndev,original,.*\nprod,twin,/s);
        await page.getByLabel('Search', { exact: true }).fill('twin');
        await expect(rows).toHaveCount(1);
        await rows.getByRole('link', { name: 'twin' }).first().click();
        await expect(page).toHaveURL(`${prod.url}/control-planes/shop/twin`);
        await page.goto(`${dev.url}/clusters`);
        await expect(rows).toHaveCount(2);
      });

      await test.step('a link with a bad order or cursor can be reset', async () => {
        await page.goto(`${dev.url}/clusters?sort=colour&cursor=nowhere`);
        await button(page, 'Reset the order and the page').click();
        await expect(rows).toHaveCount(2);
      });

      await test.step('the choice of clusters holds for the findings too', async () => {
        await page.goto(`${dev.url}/clusters?cluster=prod`);
        await page.getByRole('navigation', { name: 'All clusters' }).getByRole('link', { name: 'Findings' }).click();
        await expect(page).toHaveURL(`${dev.url}/clusters/findings?cluster=prod`);
        await page.goto(`${dev.url}/clusters`);
        await expect(rows).toHaveCount(2);
      });

      await test.step('a killed cluster is named, and the other goes on', async () => {
        await prod.cli.stop('SIGKILL');
        await expect(state('prod')).toContainText('Down');
        await expect(row('prod', 'twin')).toHaveCount(0);
        await expect(state('prod').locator('[data-colour=red]')).toBeVisible();
        await dev.as(ADMIN).delete(cp('shop', 'original'));
        await expect(row('dev', 'original')).toHaveCount(0);
        await expect(page.getByRole('main')).toContainText('Nothing can be listed from prod');
        await page.reload();
        await expect(state('prod')).toContainText('Down');
        await expect(state('prod').locator('[data-colour=red]')).toBeVisible();
        await button(page, 'Export CSV').click();
        await expect(page.getByText('Nothing was exported')).toBeVisible();
        await page.getByLabel('Search', { exact: true }).fill('twin');
        await expect(page.getByText('Nothing was exported')).toBeHidden();
        const listed = await cli('list', '--all-servers');
        expect([listed.code > 0, listed.stderr]).toEqual([true, expect.stringContaining('prod')]);
      });
    } finally {
      await stop();
      removeDirectory(home);
    }
  },
);
