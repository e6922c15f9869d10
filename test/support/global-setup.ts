import { resolveBinaries } from '@/server/sandbox/binaries/resolve';

export default async function installKubernetesOnce() {
  await resolveBinaries({ say: console.log });
}
