import { expect, expectUsable, signIn, test } from './fixtures';

test('the Usage page goes from a cost centre to its tenants, and keeps its view in the URL', async ({ page, demo }) => {
  await signIn(page, demo, 'platform-admin', '/usage?groupBy=costCentre');
  await page.getByRole('button', { name: 'Show only CC-1042' }).click();
  await expect(page.getByRole('button', { name: 'Show only acme-payments' })).toBeVisible();
  await expect(page.getByRole('table')).not.toContainText('globex');
  await page.getByRole('button', { name: 'Hours in 30 days' }).click();
  await expect(page).toHaveURL(/groupBy=tenant&costCentre=CC-1042&sort=-hours/);

  const chart = page.getByRole('slider', { name: 'Hours by day' });
  await expect(chart).toHaveAttribute('aria-valuetext', /^Today: .* hours?$/);
  await chart.press('Home');
  await expect(chart).toHaveAttribute('aria-valuetext', /not recorded$/);
  await expectUsable(page);
});
