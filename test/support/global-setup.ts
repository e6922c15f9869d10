import { resolveBinaries } from '@/server/sandbox/binaries/resolve';
import { findHelm } from './chart';
import { kubernetesRelease } from './conda';

export default async function installProgramsOnce() {
  await resolveBinaries({ say: console.log });
  await kubernetesRelease('1.29');
  await findHelm();
}
