import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { Supervisor } from '@/server/sandbox/processes';
import { removeDirectory, scratchDirectory } from './cli';
import { binaries, clientFor } from './kube';

/**
 * Starts a stock kube-controller-manager with all its usual controllers, for a kubeconfig's text. Planedeck knows nothing
 * of it, and so cannot pause it. It resolves once the garbage collector, which is the last to start, has removed an
 * orphan. The controllers that need a signing key stay off.
 */
export async function startForeignControllers(kubeconfig: string): Promise<{ stop(): Promise<void> }> {
  const { controllerManager } = await binaries();
  if (!controllerManager) throw new Error('The tests need kube-controller-manager, on PATH or beside kube-apiserver.');
  const directory = scratchDirectory();
  const [file, authority] = ['kubeconfig', 'ca.crt'].map((name) => join(directory, name));
  writeFileSync(file, kubeconfig, { mode: 0o600 });
  writeFileSync(authority, readKubeconfig(kubeconfig).cluster['certificate-authority-data'], 'base64');

  const supervisor = new Supervisor(directory);
  const stop = () => supervisor.close().then(() => removeDirectory(directory));
  try {
    const child = supervisor.start('kube-controller-manager', controllerManager, [
      `--kubeconfig=${file}`,
      `--root-ca-file=${authority}`,
      `--flex-volume-plugin-dir=${join(directory, 'plugins')}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=500',
      '--kube-api-burst=500',
    ]);
    const client = clientFor(kubeconfig);
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: crypto.randomUUID() }];
    const { metadata } = await client.create(CONFIG_MAPS, {
      metadata: { namespace: 'kube-system', name: `orphan-${child.pid}`, ownerReferences },
    });
    await child.waitFor(async () => !(await client.get(CONFIG_MAPS, metadata)));
    return { stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
