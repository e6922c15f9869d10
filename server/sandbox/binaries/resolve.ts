import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { AppError, messageOf } from '@/lib/errors';
import { findProgram, pathDirectories } from '../../process/programs';
import { cacheDirectory } from '../directories';
import {
  findConda,
  installFromConda,
  installFromRelease,
  KUBERNETES_MINOR,
  kubernetesPackages,
  officialRelease,
  type Release,
} from './install';

export interface Binaries {
  etcd: string;
  apiServer: string;
  controllerManager?: string;
  kubectl?: string;
}

interface Options {
  say(line: string): void;
  signal?: AbortSignal;
  env?: NodeJS.ProcessEnv;
  release?: Release;
}

/** Looks in KUBEBUILDER_ASSETS, then PATH, then the cache, and installs into the cache if that is not enough. */
export async function resolveBinaries({ say, signal, env = process.env, release }: Options): Promise<Binaries> {
  const prefix = join(cacheDirectory(env), `kubernetes-${KUBERNETES_MINOR}`);
  const directories = [
    ...(env.KUBEBUILDER_ASSETS ? [env.KUBEBUILDER_ASSETS] : []),
    ...pathDirectories(env),
    join(prefix, 'bin'),
  ];
  const found = findBinaries(directories);
  if (found) return found;

  const conda = findConda(env);
  try {
    say(`Installing Kubernetes ${KUBERNETES_MINOR} and etcd into ${prefix}, once.`);
    await installAtomically(prefix, async (staging) => {
      if (conda) await installFromConda(conda, staging, kubernetesPackages(), signal);
      else await installFromRelease(release ?? officialRelease(), staging, { say, signal });
    });
    const installed = findBinaries(directories);
    if (installed) return installed;
    throw new Error(`${prefix} lacks them, so delete it and try again`);
  } catch (error) {
    signal?.throwIfAborted();
    throw new AppError(
      'Unavailable',
      `Cannot install etcd and kube-apiserver: ${messageOf(error)}. Put them on PATH, or in the folder that KUBEBUILDER_ASSETS names.`,
    );
  }
}

export function findBinaries(directories: string[]): Binaries | undefined {
  const [etcd, apiServer] = ['etcd', 'kube-apiserver'].map((name) => findProgram(name, directories));
  if (!etcd || !apiServer) return undefined;
  // Beside the API server first, so that the versions match.
  const near = [dirname(apiServer), ...directories];
  return {
    etcd,
    apiServer,
    controllerManager: findProgram('kube-controller-manager', near),
    kubectl: findProgram('kubectl', near),
  };
}

/** So that an interrupted install is never taken for a whole one. These programs do not mind being moved. */
export async function installAtomically(prefix: string, install: (staging: string) => Promise<void>): Promise<void> {
  await mkdir(dirname(prefix), { recursive: true });
  const scratch = await mkdtemp(`${prefix}.partial-`);
  try {
    await install(join(scratch, 'prefix'));
    if (!existsSync(prefix)) await rename(join(scratch, 'prefix'), prefix);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
