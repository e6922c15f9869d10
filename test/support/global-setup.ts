import { chmodSync } from 'node:fs';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { findHelm } from './chart';
import { removeDirectory, scratchDirectory } from './cli';
import { kubernetesRelease } from './conda';

/** Installs the programs once, and gives the run a folder, since shared clusters last as long as their workers. */
export default async function setUp() {
  await resolveBinaries({ say: console.log });
  await kubernetesRelease('1.29');
  await findHelm();
  const directory = scratchDirectory();
  // The package is tried as another user.
  chmodSync(directory, 0o755);
  process.env.TMPDIR = directory;
  return () => removeDirectory(directory);
}
