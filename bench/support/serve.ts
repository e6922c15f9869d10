import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { ownCrds } from '@/lib/install/crds';
import { applyRoles, createCrds } from '@/server/installation/install';
import { KubeClient } from '@/server/kube/client';
import { waitUntil } from '@/server/process/timing';
import { freePort } from '@/server/sandbox/ports';
import { withKubernetes } from './kubernetes';

interface Options {
  /** By user. `admin` is a cluster admin. */
  tokens: { admin: string };
  /** Runs before Planedeck starts. */
  seed?(admin: KubeClient): Promise<unknown>;
}

/** Runs the built `planedeck serve` on a real API server of its own, with a heap of 1 GB. */
export async function withServe(
  { tokens, seed }: Options,
  work: (running: { admin: KubeClient; url: string; pid: number | undefined }) => Promise<void>,
): Promise<void> {
  await withKubernetes(tokens, async (kubernetes) => {
    const { admin } = kubernetes.apiServer;
    await Promise.all([createCrds(admin, [...kplaneCrds('Namespaced'), ...ownCrds()]), applyRoles(admin)]);
    await admin.create(CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'User', name: 'admin' }));
    await seed?.(admin);

    const kubeconfig = await kubernetes.saveKubeconfig('admin.kubeconfig', 'admin', { token: tokens.admin });
    const port = String(await freePort());
    const url = `http://127.0.0.1:${port}`;
    const args = [
      '--max-old-space-size=1024',
      'dist/planedeck.js',
      'serve',
      '--without-webhook',
      '--kubeconfig',
      kubeconfig,
      '--port',
      port,
    ];
    const serve = spawn(process.execPath, args, { stdio: 'ignore' });
    const exited = once(serve, 'exit');
    try {
      await waitUntil('Planedeck', () =>
        fetch(`${url}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      );
      await work({ admin, url, pid: serve.pid });
    } finally {
      serve.kill();
      await exited;
    }
  });
}
