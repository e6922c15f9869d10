import { expect, expectUsable, signIn, test } from './fixtures';

test('the status page finds the sandbox sound, with its webhook on', async ({ page, demo }) => {
  await signIn(page, demo, 'platform-admin', '/status');
  const checks = page.getByRole('main').getByRole('listitem');
  await expect(checks).toContainText([
    /^OKConnection/,
    /^OKkplane's CRDs/,
    /^OKOperator/,
    /^OKNaming/,
    /^OKPermissions/,
    /^OKGuards/,
  ]);
  await expect(checks.last()).toContainText('has just refused a dry run');
  await expectUsable(page);
});
