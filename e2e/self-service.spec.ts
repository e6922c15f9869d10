import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findHelm, helm } from '../test/support/chart';
import { button, card, downloaded, expect, expectUsable, signIn, test } from './fixtures';
import { kubectl } from '../test/support/kube';

const MANIFESTS = `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  replicas: 2
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec: { containers: [{ name: web, image: example.com/web }] }
---
apiVersion: platform.example.com/v1
kind: Database
metadata: { name: orders }
spec: { engine: postgres }
`;

/** As a Helm chart, or with kubectl on a machine that has no Helm. */
async function installShop(kubeconfig: string, directory: string) {
  if (!(await findHelm())) return kubectl(kubeconfig, ['apply', '-n', 'shop', '-f', '-'], MANIFESTS);
  const [chart, file] = ['chart', 'newcomer.kubeconfig'].map((name) => join(directory, name));
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'templates/all.yaml'), MANIFESTS);
  writeFileSync(file, kubeconfig, { mode: 0o600 });
  return helm(['install', 'shop', chart, '-n', 'shop'], undefined, file);
}

test('in three screens a newcomer gets a control plane that behaves like Kubernetes', async ({ page, demo }) => {
  await signIn(page, demo, 'newcomer');
  const rail = page.getByRole('navigation', { name: 'Main' }).getByRole('link');
  await expect(rail).toHaveText(['Control planes', 'Tenants', 'Help']);

  await expect(page.getByText('Step 1 of 3')).toBeVisible();
  const organisation = page.getByLabel('Organisation');
  await organisation.fill('acme');
  await page.keyboard.press('Enter');
  await expect(organisation).toHaveAttribute('aria-invalid', 'true');
  await expectUsable(page);
  await organisation.fill('first-steps');
  await page.keyboard.press('Enter');

  await expect(page.getByText('Step 2 of 3')).toBeVisible();
  await page.getByRole('button', { name: 'More settings' }).click();
  await expect(page.getByLabel('Run controllers and a scheduler')).toBeChecked();
  await expect(page.getByRole('group', { name: 'YAML' })).toContainText('kind: ControlPlaneRegistration');
  await button(page, 'Create control plane').click();

  await expect(page.getByText('Step 3 of 3')).toBeVisible();
  await expect(button(page, 'Download my kubeconfig')).toBeEnabled({ timeout: 120_000 });
  const kubeconfig = await downloaded(page, button(page, 'Download my kubeconfig'));
  await expect(card(page, 'Connect as yourself')).toContainText('kubectl --kubeconfig');
  const run = async (line: string) => (await kubectl(kubeconfig, line.split(' '))).output;
  expect(await run('get crds -o name')).toContain('databases.platform.example.com');
  await expect(rail.filter({ hasText: 'Blueprints' })).toBeVisible();
  await expect(rail.filter({ hasText: /Migrations|Status|Routing|Classes|Name preview/ })).toHaveCount(0);

  await page.goto(`${demo.url}/tenants/first-steps`);
  await card(page, 'Control planes').getByRole('link', { name: 'dev', exact: true }).click();
  await expect(card(page, 'Add-ons')).toContainText(/Applied.*platform-apis/);
  await expect(card(page, 'Controllers')).toContainText('Running');

  expect(await run('create namespace shop')).toBe('namespace/shop created\n');
  expect(await installShop(kubeconfig, demo.directory)).toMatchObject({ ok: true });
  await expect.poll(() => run('get pods -n shop -o jsonpath={.items[*].status.phase}')).toBe('Pending Pending');
  expect(await run('delete namespace shop --timeout=90s')).toBe('namespace "shop" deleted\n');
  expect(await run('get pods,databases --all-namespaces')).toBe('No resources found\n');
});
