import { apiAs, cp } from '../test/support/api';
import { removeDirectory, scratchDirectory, spawnCli, startDashboard } from '../test/support/cli';
import { kubectl } from '../test/support/kube';
import { button, card, downloaded, expect, expectUsable, openDetails, signIn, test } from './fixtures';

test(
  'an owner connects, makes a token, sees who did what, and is offboarded',
  { tag: '@long' },
  async ({ page, demo }) => {
    const admin = demo.as('platform-admin');
    const dialog = page.getByRole('dialog');
    await admin.post('/tenants', { name: 'leaving', controlPlane: { name: 'dev', className: 'starter' } });
    await admin.post('/tenants/leaving/members', { kind: 'User', name: 'globex-owner', role: 'owner' });
    await signIn(page, demo, 'globex-owner', '/control-planes/leaving/dev');
    await page.getByRole('link', { name: 'Connect' }).click();
    await expect(card(page, 'Who can get in').getByRole('row', { name: /globex-owner/ })).toContainText(
      'owner of leaving',
    );
    await expect(card(page, 'Connect as yourself')).toContainText(`npm install --global ${demo.url}/cli/planedeck.tgz`);
    await expect(button(page, 'Download my kubeconfig')).toBeEnabled({ timeout: 120_000 });

    const personal = await downloaded(page, button(page, 'Download my kubeconfig'));
    expect(await kubectl(personal, ['create', 'serviceaccount', 'robot'])).toMatchObject({ ok: true });
    await expect(card(page, 'Shared kubeconfig')).toContainText('Only platform admins get the shared kubeconfig');
    await expect(button(page, 'Download kubeconfig')).toBeHidden();
    const sharing = await startDashboard(['serve', '--kubeconfig', demo.kubeconfig, '--shared-kubeconfig=on']);
    await apiAs(sharing.url, demo.tokens['globex-owner']).get(`${cp('leaving', 'dev')}/kubeconfig`);
    await sharing.stop();
    await button(page, 'New named token').click();
    await dialog.getByLabel('Name', { exact: true }).fill('guest');
    await button(dialog, 'Make the token').click();
    const named = await downloaded(page, button(dialog, 'Download its kubeconfig'));
    await button(dialog, 'Done').click();
    expect(await kubectl(named, ['get', 'serviceaccount', 'robot'])).toMatchObject({ ok: true });
    await expect(card(page, 'Tokens').getByRole('listitem')).toHaveText([
      /guest view.*Used/,
      /globex-owner admin.*Personal/,
    ]);
    await expect(card(page, 'Made inside')).toContainText(
      `kubectl --context=${/current-context: "?([^"\s]+)/.exec(personal)[1]} delete -n default serviceaccounts/robot`,
      {
        timeout: 30_000,
      },
    );
    await expectUsable(page);

    await openDetails(page, 'Activity');
    await page.getByLabel('User').fill('globex-owner');
    await page.getByLabel('Done').selectOption('With kubectl');
    await expect(page.getByRole('list', { name: 'Activity' }).getByRole('listitem')).toHaveText([
      /created serviceaccounts\/robot/,
    ]);

    const { body: gone } = await demo
      .as('globex-owner')
      .post(`${cp('leaving', 'dev')}/access`, { name: 'gone', level: 'view' });
    await page.context().clearCookies();
    await signIn(page, demo, 'platform-admin', '/access?user=globex-owner');
    await expect(card(page, 'Shared kubeconfigs that still work')).toContainText('leaving/dev');
    await expectUsable(page);
    await page.goto(`${demo.url}/tenants/leaving/members`);
    await button(page, 'Remove globex-owner').click();
    await expect(dialog).toContainText('2 named tokens, 1 shared kubeconfig, 1 credential made inside');
    await dialog.getByLabel(/to confirm/).fill('globex-owner');
    await button(dialog, 'Remove').click();
    await dialog.getByLabel('Revoke the view token gone').check();
    await admin.delete(`${cp('leaving', 'dev')}/access/${gone.id}`);
    await dialog.getByLabel('Revoke the view token guest').check();
    await dialog.getByLabel('Rotate the credentials of leaving/dev').check();
    await expect(dialog).toContainText('The user globex-owner loses shared kubeconfig access');
    await expectUsable(page);
    await dialog.getByLabel('Rotate the credentials of leaving/dev').uncheck();
    await button(dialog, 'Revoke selected').click();
    await expect(dialog).toContainText('Done: Revoke the view token guest');
    await expect(dialog).toContainText('Skipped: Revoke the view token gone');
    await button(dialog, 'Done').click();
    for (const kubeconfig of [personal, named])
      await expect.poll(async () => (await kubectl(kubeconfig, ['get', 'pods'])).ok).toBe(false);
    await admin.patch(cp('leaving', 'dev'), { deletionPolicy: 'Destroy' });
    await admin.delete(cp('leaving', 'dev'));
  },
);

test('planedeck login signs in through the browser', async ({ page, demo }) => {
  const home = scratchDirectory();
  const login = spawnCli(['login', demo.url], { XDG_CONFIG_HOME: home });
  try {
    await expect.poll(() => login.stderr).toMatch(/cli=\S+\n/);
    await page.goto(/http\S+/.exec(login.stderr)[0]);
    await page.getByRole('button', { name: 'acme-owner' }).click();
    await expect(page.getByRole('main')).toContainText('asks to act as acme-owner');
    await button(page, 'Sign it in').click();
    await expect(page.getByRole('heading', { name: 'The CLI is signed in' })).toBeVisible();
    expect([await login.exited, login.stdout]).toEqual([0, `Signed in to ${demo.url} as acme-owner.\n`]);
  } finally {
    await login.stop();
    removeDirectory(home);
  }
});
