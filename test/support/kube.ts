import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { NAMESPACES, ROLE_BINDINGS } from '@/lib/kube/resources';
import { bindRole } from '@/lib/install/roles';
import { KubeClient } from '@/server/kube/client';
import { connect } from '@/server/kube/connection';
import { ignoring } from '@/server/kube/errors';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { removeDirectory, scratchDirectory } from './cli';

export const REFERENCE = process.env.PLANEDECK_REFERENCE_DIR;

export function referenceCrds(folder: string) {
  const files = readdirSync(join(REFERENCE, folder)).filter((file) => file.endsWith('.yaml'));
  return files.map((file) => parse(readFileSync(join(REFERENCE, folder, file), 'utf8')));
}

export const binaries = () => resolveBinaries({ say: console.log });

/** A client for a kubeconfig's text, with its own token or another. */
export function clientFor(kubeconfig: string, token?: string) {
  const { cluster, user } = readKubeconfig(kubeconfig);
  const connection = connect(
    { server: cluster.server, caData: cluster['certificate-authority-data'] },
    { token: token ?? user.token },
  );
  // A sandbox starts a control plane's API server at its first request, which is slow beside the other tests.
  return new KubeClient(connection, 'user', { timeoutMs: 60_000 });
}

/** Runs the real kubectl with a kubeconfig's text. */
export async function kubectl(kubeconfig: string, args: string[], input = '') {
  const directory = scratchDirectory();
  const file = join(directory, 'kubeconfig');
  writeFileSync(file, kubeconfig);
  const program = (await binaries()).kubectl;
  if (!program) throw new Error('The tests need kubectl, on PATH or beside kube-apiserver.');
  return new Promise<{ ok: boolean; output: string }>((resolve) => {
    const child = execFile(
      program,
      ['--kubeconfig', file, '--cache-dir', directory, ...args],
      { maxBuffer: Infinity },
      (error, stdout, stderr) => {
        removeDirectory(directory);
        resolve({ ok: !error, output: stdout + stderr });
      },
    );
    child.stdin.on('error', () => undefined).end(input);
  });
}

/** Makes a namespace, and gives users roles in it: `{ alice: 'editor' }`. */
export async function addTenant(admin: KubeClient, namespace: string, members = {}) {
  await admin.create(NAMESPACES, { metadata: { name: namespace } }).catch(ignoring(409));
  for (const [name, role] of Object.entries(members)) {
    await admin.create(ROLE_BINDINGS, bindRole(`planedeck-${role}`, { kind: 'User', name }, namespace));
  }
}
