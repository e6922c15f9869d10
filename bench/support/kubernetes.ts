import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { startKubernetes, type Kubernetes } from '@/server/sandbox/kubernetes';
import { freePort } from '@/server/sandbox/ports';

/** Runs a real etcd and API server in a temporary folder for as long as `work` takes. `tokens` are by user. */
export async function withKubernetes(
  tokens: Record<string, string>,
  work: (kubernetes: Kubernetes, directory: string) => Promise<void>,
): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
  try {
    const binaries = await resolveBinaries({ say: console.log });
    const kubernetes = await startKubernetes({ directory, binaries, port: await freePort(), tokens });
    await work(kubernetes, directory).finally(() => kubernetes.stop());
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
