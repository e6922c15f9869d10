import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { findProgram, pathDirectories } from '../../process/programs';

export const KUBERNETES_MINOR = '1.34';

export function findConda(env: NodeJS.ProcessEnv): string | undefined {
  return ['micromamba', 'mamba', 'conda'].map((name) => findProgram(name, pathDirectories(env))).find(Boolean);
}

export function kubernetesPackages(minor = KUBERNETES_MINOR): string[] {
  return ['etcd', `kubernetes-server=${minor}`, `kubernetes-client=${minor}`];
}

/** Installs into `<prefix>/bin`. The tool's own progress goes to the terminal. */
export async function installFromConda(
  conda: string,
  prefix: string,
  packages: string[],
  signal?: AbortSignal,
): Promise<void> {
  const args = ['create', '--yes', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge', ...packages];
  const [code] = (await once(spawn(conda, args, { stdio: ['ignore', 2, 2], signal }), 'exit')) as [number | null];
  if (code !== 0) throw new Error(`${conda} exited with ${code}`);
}
