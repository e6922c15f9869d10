import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findConda, installFromConda, kubernetesPackages } from '@/server/sandbox/binaries/conda';
import { findBinaries, installAtomically } from '@/server/sandbox/binaries/resolve';
import { cacheDirectory } from '@/server/sandbox/directories';

/** Another release of Kubernetes, from the cache or conda-forge. Undefined on a machine that has neither. */
export async function kubernetesRelease(minor: string) {
  const prefix = join(cacheDirectory(), `kubernetes-${minor}`);
  const conda = findConda(process.env);
  if (conda && !existsSync(prefix))
    await installAtomically(prefix, (staging) => installFromConda(conda, staging, kubernetesPackages(minor)));
  return findBinaries([join(prefix, 'bin')]);
}
