import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { Agent, fetch } from 'undici';
import { startEtcd } from '@/server/sandbox/etcd';
import { ensurePki } from '@/server/sandbox/pki';
import { Supervisor } from '@/server/sandbox/processes';
import { removeDirectory, scratchDirectory } from '../support/cli';
import { binaries } from '../support/kube';

/* A sandbox's folder, kept as etcd's keys and values: those are small, and any release of etcd takes them. */

/** Leases and events name the machine, and an issued kubeconfig would not outlive the keys that signed it. */
const LEFT_OUT = /\/(leases|masterleases|peerserverleases|events)\/|^\/registry\/secrets\/kplane-cp-/;
const KEYS_PER_TRANSACTION = 50;

async function withEtcd(directory: string, work) {
  const scratch = scratchDirectory();
  const pki = await ensurePki(join(scratch, 'pki'));
  const supervisor = new Supervisor(join(scratch, 'logs'));
  const etcd = await startEtcd(supervisor, (await binaries()).etcd, join(directory, 'etcd'), pki);
  const [ca, cert, key] = [pki.caFile, pki.admin.certFile, pki.admin.keyFile].map((file) => readFileSync(file));
  const dispatcher = new Agent({ connect: { ca, cert, key } });
  async function call(operation: string, body) {
    const reply = await fetch(`${etcd.url}/v3/kv/${operation}`, {
      method: 'POST',
      body: JSON.stringify(body),
      dispatcher,
    });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }
  try {
    return await work(call, join(scratch, 'pki'));
  } finally {
    await dispatcher.close();
    await supervisor.close(etcd.process);
    removeDirectory(scratch);
  }
}

/** The contents of a stopped sandbox's etcd. */
export function packEtcd(directory: string): Promise<Buffer> {
  return withEtcd(directory, async (call) => {
    const { kvs } = await call('range', { key: btoa('/'), range_end: btoa('0') });
    const entries = kvs.map(({ key, value }) => [atob(key), atob(value)]).filter(([key]) => !LEFT_OUT.test(key));
    return brotliCompressSync(JSON.stringify(entries));
  });
}

/** Makes a recorded sandbox's folder again, with fresh certificates and keys under the names that it had. */
export async function unpackSandbox(release: string): Promise<string> {
  const directory = scratchDirectory();
  const recorded = (file: string) => join(release, 'sandbox', file);
  const entries = JSON.parse(brotliDecompressSync(readFileSync(recorded('etcd.json.br'))).toString());
  copyFileSync(recorded('state.json'), join(directory, 'state.json'));
  mkdirSync(join(directory, 'pki'));
  await withEtcd(directory, async (call, pki) => {
    for (const file of JSON.parse(readFileSync(recorded('pki.json'), 'utf8')))
      copyFileSync(join(pki, file), join(directory, 'pki', file));
    while (entries.length > 0) {
      const some = entries.splice(0, KEYS_PER_TRANSACTION);
      await call('txn', {
        success: some.map(([key, value]) => ({ request_put: { key: btoa(key), value: btoa(value) } })),
      });
    }
  });
  return directory;
}

/** A reply without the sandbox's ports, which move when they are taken. */
export const withoutPorts = (text: string) => JSON.parse(text.replaceAll(/(?<=127\.0\.0\.1):\d+/g, ''));
