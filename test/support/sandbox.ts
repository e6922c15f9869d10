import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiAs } from './api';
import { removeDirectory, scratchDirectory, startDashboard } from './cli';
import { clientFor } from './kube';

/** Starts the built `planedeck sandbox`, and reads its sandbox.json as a script would. */
export async function startSandbox(
  scenario: string,
  { directory = scratchDirectory(), env = {}, args = [], program = undefined } = {},
) {
  const cli = await startDashboard(['sandbox', '--scenario', scenario, '--data-dir', directory, ...args], env, program);
  const { url, kubeconfig, tokens } = JSON.parse(readFileSync(join(directory, 'sandbox.json'), 'utf8'));
  const adminKubeconfig = readFileSync(kubeconfig, 'utf8');
  return {
    cli,
    program,
    url,
    tokens,
    directory,
    kubeconfig,
    adminKubeconfig,
    admin: clientFor(adminKubeconfig),
    as: (user: string) => apiAs(url, tokens[user]),
    clientOf: (user: string) => clientFor(adminKubeconfig, tokens[user]),
    async stop() {
      await cli.stop();
      removeDirectory(directory);
    },
  };
}
