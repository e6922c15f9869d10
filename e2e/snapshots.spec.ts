import { CONFIG_MAPS } from '../lib/kube/resources';
import { cp } from '../test/support/api';
import { addControlPlane } from '../test/support/inside';
import { button, card, choose, expect, expectUsable, signIn, test } from './fixtures';

test(
  'an owner protects, restores, deletes and brings back, and a Destroy leaves its snapshots',
  { tag: '@long' },
  async ({ page, demo }) => {
    const admin = demo.as('platform-admin');
    const dialog = page.getByRole('dialog');
    const confirm = async (verb) => (await dialog.getByLabel(/to confirm/).fill('vault'), button(dialog, verb).click());
    await admin.post('/tenants', { name: 'keeping', owner: { kind: 'User', name: 'globex-owner' } });
    const { client } = await addControlPlane(admin, 'keeping', 'vault');
    const [older, newer] = ['older', 'newer'].map((name) => ({ namespace: 'default', name }));
    await client.create(CONFIG_MAPS, { metadata: older });
    await signIn(page, demo, 'globex-owner', '/control-planes/keeping/vault');

    await button(page, 'Set an expiry').click();
    await dialog.getByLabel('Expires in').fill('soon');
    await expect(dialog).toContainText('It must be a number and one of the units');
    await dialog.getByLabel('Expires in').fill('3h');
    await expect(dialog).toContainText('which keeps its data');
    await button(dialog, 'Save').click();
    await expect(card(page, 'Lifetime')).toContainText('in 3h');
    await button(page, 'Protect').click();
    await expect(button(page, 'Lift protection')).toBeVisible();
    await choose(page, 'Delete');
    await expect(dialog).toContainText('is protected, so it cannot be deleted');
    await button(dialog, 'Cancel').click();
    await button(page, 'Lift protection').click();
    await confirm('Lift protection');

    await button(card(page, 'Backup'), 'Take a snapshot').click();
    await expect(card(page, 'Backup')).toContainText('Last snapshot');
    await page.getByRole('link', { name: 'Snapshots' }).click();
    await expect(card(page, 'Snapshots')).toContainText('Complete');
    await client.delete(CONFIG_MAPS, older);
    await client.create(CONFIG_MAPS, { metadata: newer });
    await page.getByRole('button', { name: /^Restore 2/ }).click();
    await expect(dialog).toContainText('1 created, 0 changed, 0 removed');
    await dialog.getByLabel(/^Prune/).check();
    await expect(dialog.getByRole('group', { name: 'To remove' })).toContainText('configmaps default/newer');
    await dialog.getByLabel('configmaps default/older').check();
    await expectUsable(page);
    await button(dialog, 'Restore 1 object').click();
    await expect(card(page, 'Restores')).toContainText('1 created, 0 changed, 0 removed');
    expect(await Promise.all([older, newer].map((ref) => client.get(CONFIG_MAPS, ref)))).not.toContain(undefined);
    await expectUsable(page);

    await card(page, 'Snapshots')
      .getByRole('button', { name: /^Restore 2/ })
      .last()
      .click();
    await dialog.getByLabel(/^Prune/).check();
    await expect(dialog).toContainText('This erases the ConfigMap object default/newer.');
    await client.create(CONFIG_MAPS, { metadata: { namespace: 'default', name: 'newest' } });
    await confirm('Restore, and remove 1');
    await expect(dialog).toContainText('Nothing was changed. Read the new plan');
    await expect(dialog).toContainText('This erases 2 ConfigMap objects (default/newer, default/newest).');
    await expect(button(dialog, 'Restore, and remove 2')).toBeDisabled();
    await expectUsable(page);
    await confirm('Restore, and remove 2');
    await expect(card(page, 'Restores')).toContainText('0 created, 0 changed, 2 removed');

    const setLimit = (bytes) => admin.call('PUT', '/tenants/keeping/snapshot-limit', { bytes });
    await setLimit(2 ** 20);
    await client.delete(CONFIG_MAPS, older);
    await card(page, 'Snapshots')
      .getByRole('button', { name: /^Restore 2/ })
      .last()
      .click();
    await button(dialog, 'Restore').click();
    await button(dialog, 'Go on without an undo').click();
    await expect(dialog).toContainText('this restore cannot be undone');
    await confirm('Restore');
    await expect(card(page, 'Restores')).toContainText(/without an undo[^F]*1 created/);
    await expect(card(page, 'Schedules and room')).toContainText('take 3 MiB of 1 MiB');
    await setLimit(null);

    await card(page, 'Snapshots')
      .getByRole('button', { name: /^Download 2/ })
      .last()
      .click();
    await expect(dialog).toContainText('The file is not encrypted');
    await expectUsable(page);
    const [saved] = await Promise.all([page.waitForEvent('download'), button(dialog, 'Download').click()]);
    expect(saved.suggestedFilename()).toMatch(/^2.*\.jsonl\.gz$/);
    const uploads = card(page, 'Uploaded snapshots');
    const picker = uploads.getByLabel('Upload a snapshot');
    await picker.setInputFiles({ name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('kind: List') });
    await expect(uploads).toContainText("Line 1 of the file is not a snapshot's header");
    await picker.setInputFiles(await saved.path());
    await expect(uploads).toContainText(/Complete.*by globex-owner/);
    await uploads.getByRole('button', { name: /^Restore the upload/ }).click();
    await expect(dialog).toContainText('Nothing would change');
    await button(dialog, 'Cancel').click();
    await expectUsable(page);

    await choose(page, 'Delete');
    await confirm('Delete');
    await expect(page.getByRole('main')).toContainText(/Deleted .* by globex-owner. Its data is kept/);
    await button(page, 'Bring back vault').click();
    await expect(page.getByRole('main')).toContainText('vault is back. Its earlier expiry no longer applies.');
    await expect(card(page, 'Lifetime')).toContainText('It does not expire');

    await admin.patch(cp('keeping', 'vault'), { deletionPolicy: 'Destroy' });
    await expect.poll(async () => (await admin.get(cp('keeping', 'vault'))).body.status).toBe('ready');
    await page.reload();
    await choose(page, 'Delete');
    await expect(dialog.getByLabel(/Take a last snapshot/)).toBeChecked();
    await confirm('Delete and destroy its data');
    await expect(page.getByText('This control plane has been deleted')).toBeVisible();
    await page.getByRole('link', { name: 'Recently deleted' }).click();
    await expect(page.getByRole('main')).toContainText('Planedeck keeps 4 snapshots');
    await expectUsable(page);
    await page.getByRole('link', { name: 'Clone the latest snapshot' }).click();
    await expect(page.getByRole('main')).toContainText('It is filled from the snapshot');
    await expect(button(page, 'Create control plane')).toBeEnabled();
  },
);
