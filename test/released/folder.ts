import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { startEtcd } from '@/server/sandbox/kubernetes';
import { ensurePki } from '@/server/sandbox/pki';
import { Supervisor } from '@/server/sandbox/processes';
import { removeDirectory, scratchDirectory } from '../support/cli';
import { etcdAt } from '../support/etcd';
import { binaries } from '../support/kube';

/* A sandbox's folder, kept as etcd's keys and values: those are small, and any release of etcd takes them. */

/** Leases and events name the machine, and an issued kubeconfig would not outlive the keys that signed it. */
const LEFT_OUT = /\/(leases|masterleases|peerserverleases|events)\/|^\/registry\/secrets\/kplane-cp-/;

/** Lets any user found an organisation, since the legacy scenario has no newcomers. */
export const SANDBOX_FLAGS = ['--self-service-group=system:authenticated'];

async function withEtcd(directory: string, work) {
  const scratch = scratchDirectory();
  const pki = await ensurePki(join(scratch, 'pki'));
  const supervisor = new Supervisor(join(scratch, 'logs'));
  const etcd = await startEtcd(supervisor, (await binaries()).etcd, join(directory, 'etcd'), pki);
  try {
    return await work(etcdAt(etcd.url, pki), join(scratch, 'pki'));
  } finally {
    await supervisor.close(etcd.process);
    removeDirectory(scratch);
  }
}

/** The contents of a stopped sandbox's etcd. */
export function packEtcd(directory: string): Promise<Buffer> {
  return withEtcd(directory, async (etcd) => {
    const entries = [...(await etcd.read(LEFT_OUT))].map((entry) => entry.map(atob));
    return brotliCompressSync(JSON.stringify(entries));
  });
}

/** Makes a recorded sandbox's folder again, with fresh certificates and keys under the names that it had. */
export async function unpackSandbox(release: string): Promise<string> {
  const directory = scratchDirectory();
  const recorded = (file: string) => join(release, 'sandbox', file);
  const entries = JSON.parse(brotliDecompressSync(readFileSync(recorded('etcd.json.br'))).toString());
  copyFileSync(recorded('state.json'), join(directory, 'state.json'));
  if (existsSync(recorded('snapshots')))
    cpSync(recorded('snapshots'), join(directory, 'snapshots'), { recursive: true });
  mkdirSync(join(directory, 'pki'));
  await withEtcd(directory, async (etcd, pki) => {
    for (const file of JSON.parse(readFileSync(recorded('pki.json'), 'utf8')))
      copyFileSync(join(pki, file), join(directory, 'pki', file));
    await etcd.change(new Map(), new Map(entries.map((entry) => entry.map(btoa))));
  });
  return directory;
}

/** A reply without the sandbox's ports, which move when they are taken. */
export const withoutPorts = (text: string) => JSON.parse(text.replaceAll(/(?<=127\.0\.0\.1):\d+/g, ''));
