import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addUnprovenFile } from '../test/support/stored';
import { button, card, expect, expectUsable, signIn, test } from './fixtures';

test('a platform admin downloads the key, and gives a tenant a snapshot from the store', async ({ page, demo }) => {
  const admin = demo.as('platform-admin');
  await signIn(page, demo, 'platform-admin', '/status');
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download the key').click()]);
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/^AGE-SECRET-KEY-1/m);
  await expect(page.getByRole('main')).toContainText('It was last downloaded on');

  await admin.post('/tenants', { name: 'heirs', owner: { kind: 'User', name: 'heir' } });
  const id = await addUnprovenFile(admin, join(demo.directory, 'snapshots'), 'acme-vault-2f9a8a54');
  await page.goto(`${demo.url}/recovery`);
  const stored = card(page, 'Stored snapshots');
  await expect(stored).toContainText(/acme\/vault\s*Unproven/);
  await expectUsable(page);
  await button(stored, `Adopt ${id}`).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Tenant', { exact: true }).fill('heirs');
  await expect(dialog).toContainText('The user heir gains admin access');
  await button(dialog, 'Adopt snapshot').click();
  await expect(stored).toContainText(`heirs now has the snapshot ${id}`);
  await expect(button(stored, `Adopt ${id}`)).toHaveCount(0);
});
