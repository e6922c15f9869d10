import { apiAs } from '../test/support/api';
import { JOB } from '../test/support/ci-issuer';
import { button, card, expect, expectUsable, signIn, test } from './fixtures';

test('an owner adds a pipeline, sees its runs and refusals, and removes it', async ({ page, demo, issuer }) => {
  const [dialog, pipelines] = [page.getByRole('dialog'), card(page, 'Pipelines')];
  const signInJob = async (claims) => {
    const body = { tenant: 'acme-search', name: 'deploy', idToken: await issuer.sign(demo.url, claims) };
    return (await apiAs(demo.url).post('/sign-in/pipeline', body)).status;
  };
  await signIn(page, demo, 'acme-owner', '/tenants/acme-search/members');
  await button(pipelines, 'Add a pipeline').click();
  await dialog.getByLabel('Name', { exact: true }).fill('deploy');
  await dialog.getByLabel('CI system').selectOption('GitHub Actions');
  await dialog.getByLabel('Branch').fill('main');
  await expect(dialog).toContainText('could let in any repository');
  await expect(button(dialog, 'Add')).toBeDisabled();
  await dialog.getByLabel('Further claims').fill('repository_id=acme/shop');
  await expect(dialog).toContainText('"repository_id" must be a number');
  await dialog.getByLabel('Further claims').fill('');
  await dialog.getByLabel('Repository ID').fill(JOB.repository_id);
  await dialog.getByLabel('CI system').selectOption('GitLab');
  await expect(dialog.getByLabel('Project ID')).toHaveValue('');
  await dialog.getByLabel('CI system').selectOption('GitHub Actions');
  await dialog.getByLabel('Repository ID').fill(JOB.repository_id);
  await expect(dialog).toContainText('The pipeline acme-search/deploy gains the role viewer');
  await button(dialog, 'Add').click();
  await expect(pipelines).toContainText('--pipeline acme-search/deploy');

  expect([await signInJob({ ref: 'refs/heads/main' }), await signInJob({ run_id: '9002' })]).toEqual([200, 401]);
  await expect(pipelines).toContainText('Last used by the run 9001');
  await expect(pipelines).toContainText('Its ref is "refs/pull/101/merge", not "refs/heads/main".');
  await expectUsable(page);

  await button(pipelines, 'Remove the pipeline deploy').click();
  await dialog.getByLabel('to confirm').fill('deploy');
  await button(dialog, 'Remove').click();
  await expect(pipelines).toContainText('No pipelines');
  await page.goto(`${demo.url}/tenants/acme-search/activity`);
  await expect(page.getByRole('list', { name: 'Activity' })).toContainText(
    'The pipeline acme-search/deploy signed in from acme/shop at refs/heads/main run 9001',
  );
});
