import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { applyRoles, createCrds } from '@/server/installation/install';
import { kplaneCrds } from '../lib/schemas/crd';
import { startCluster } from '../test/support/cluster';
import { expect, test } from './fixtures';

test(
  "serve's link signs in, and the page says that it is stale while the API server is away or hangs",
  { tag: '@slow' },
  async ({ page }) => {
    const cluster = await startCluster();
    const add = (name) => cluster.admin.create(CONTROL_PLANES, { metadata: { namespace: 'default', name }, spec: {} });
    try {
      await Promise.all([createCrds(cluster.admin, kplaneCrds('Namespaced')), applyRoles(cluster.admin)]);
      const dashboard = await cluster.serve([], { kubeconfig: cluster.kubeconfigs.admin });
      await page.goto((await dashboard.printed(/http:\S+code=\S+/))[0]);
      await expect(page.getByRole('link', { name: 'Create the first one' })).toBeVisible();
      await add('before');
      await expect(page.getByRole('link', { name: 'before' })).toBeVisible();

      await cluster.kubernetes.apiServer.process.stop();
      await expect(page.getByText('What you see may be stale')).toBeVisible();
      await expect(page.getByRole('link', { name: 'before' })).toBeVisible();

      await cluster.kubernetes.restartApiServer();
      await add('after');
      await expect(page.getByRole('link', { name: 'after' })).toBeVisible();
      await expect(page.getByText('What you see may be stale')).toBeHidden();

      const { pid } = cluster.kubernetes.apiServer.process;
      process.kill(pid, 'SIGSTOP');
      await expect(page.getByText('What you see may be stale')).toBeVisible();
      await expect(page.getByRole('link', { name: 'after' })).toBeVisible();
      process.kill(pid, 'SIGCONT');
      await add('thawed');
      await expect(page.getByRole('link', { name: 'thawed' })).toBeVisible();
      await expect(page.getByText('What you see may be stale')).toBeHidden();
    } finally {
      await page.close();
      await cluster.stop();
    }
  },
);
