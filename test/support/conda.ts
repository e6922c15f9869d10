import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, pathDirectories } from '@/server/process/programs';
import {
  findBinaries,
  findConda,
  installAtomically,
  installFromConda,
  kubernetesPackages,
} from '@/server/sandbox/binaries';
import { cacheDirectory } from '@/server/sandbox/directories';

/** A program from PATH, the cache or conda-forge. Undefined on a machine that has none of them. */
export async function condaProgram(name: string, packageName: string) {
  return findProgram(name, pathDirectories(process.env)) ?? findProgram(name, [await install(name, [packageName])]);
}

/** Like `condaProgram`, but PATH comes last. It is for a program of which systems often have too old a release. */
export async function condaBuild(name: string, packageName: string) {
  return findProgram(name, [await install(name, [packageName]), ...pathDirectories(process.env)]);
}

/** Another release of Kubernetes, from the cache or conda-forge. Undefined on a machine that has neither. */
export async function kubernetesRelease(minor: string) {
  return findBinaries([await install(`kubernetes-${minor}`, kubernetesPackages(minor))]);
}

async function install(folder: string, packages: string[]) {
  const prefix = join(cacheDirectory(), folder);
  const conda = findConda(process.env);
  if (conda && !existsSync(prefix))
    await installAtomically(prefix, (staging) => installFromConda(conda, staging, packages));
  return join(prefix, 'bin');
}
