import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { generateX25519Identity } from 'age-encryption';
import { CP } from '@/lib/contract/call';
import { createClient } from '@/lib/contract/client';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { KubeClient } from '@/server/kube/client';
import { connect } from '@/server/kube/connection';
import { mapAtOnce, sleep, waitUntil } from '@/server/process/timing';
import { ADMIN_USER } from '@/server/sandbox/seed';

/*
 * `planedeck recover`, beside bringing the same control planes back one at a time: make the tenant, adopt the snapshot,
 * clone it, and wait until it is Ready. Each starts from a new sandbox and the same store, which is a folder. Both times
 * include the start of a kube-apiserver for each control plane, which kplane's shared server would not need.
 */

/** Control planes, and the ConfigMaps of 2 kB in each. Arguments replace these. */
const [SIZE = 10, OBJECTS = 500] = process.argv.slice(2).map(Number);
const PER_TENANT = 2;
const PATIENCE = { timeoutMs: 600_000 };
/** Several times as long as the leader gathers changes before it saves them. */
const SAVED_WITHIN_MS = 8_000;

type Client = ReturnType<typeof createClient>;

const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
const keyFile = join(directory, 'key');
const storeFlags = (store: string): string[] => [
  `--snapshot-store=${join(directory, store)}`,
  `--snapshot-key=${keyFile}`,
];
const planes = Array.from({ length: SIZE }, (_, index) => ({
  namespace: `team-${Math.floor(index / PER_TENANT)}`,
  name: `plane-${index}`,
}));
const tenants = [...new Set(planes.map(({ namespace }) => namespace))];

async function withSandbox<T>(store: string, work: (client: Client, kubeconfig: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(directory, 'sandbox-'));
  const args = [
    'dist/planedeck.js',
    'sandbox',
    '--scenario=empty',
    '--port=0',
    `--data-dir=${folder}`,
    ...storeFlags(store),
  ];
  const sandbox = spawn(process.execPath, args, { stdio: 'ignore' });
  const exited = once(sandbox, 'exit');
  try {
    const file = join(folder, 'sandbox.json');
    await waitUntil('the sandbox', () => existsSync(file), PATIENCE);
    const { url, kubeconfig, tokens } = JSON.parse(await readFile(file, 'utf8')) as {
      url: string;
      kubeconfig: string;
      tokens: Record<string, string>;
    };
    const Authorization = `Bearer ${tokens[ADMIN_USER]}`;
    return await work(
      createClient({
        baseUrl: url,
        fetch: (to, init) => fetch(to, { ...init, headers: { ...init?.headers, Authorization } }),
      }),
      kubeconfig,
    );
  } finally {
    sandbox.kill();
    await exited;
  }
}

const untilReady = ({ call }: Client, params: (typeof planes)[number]): Promise<void> =>
  waitUntil(params.name, async () => (await call(`GET ${CP}/{name}`, { params })).ready, PATIENCE);

async function enter({ send }: Client, params: (typeof planes)[number]): Promise<KubeClient> {
  const { cluster, user } = readKubeconfig(await (await send(`GET ${CP}/{name}/kubeconfig`, { params })).text()) ?? {};
  const server = { server: cluster?.server ?? '', caData: cluster?.['certificate-authority-data'] };
  return new KubeClient(connect(server, { token: user?.token }), 'user');
}

/** In seconds. It then checks that every control plane has its objects. */
async function timed(client: Client, work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  const seconds = (performance.now() - began) / 1000;
  for (const plane of planes) {
    const { items } = await (
      await enter(client, plane)
    ).list(CONFIG_MAPS, { labelSelector: 'bench', metadataOnly: true });
    if (items.length !== OBJECTS) throw new Error(`${plane.name} has ${items.length} of its ${OBJECTS} objects.`);
  }
  return seconds;
}

try {
  await writeFile(keyFile, await generateX25519Identity());
  const snapshots = await withSandbox('store', async (client) => {
    const { call } = client;
    for (const name of tenants) await call('POST /tenants', { body: { name } });
    const ids = await mapAtOnce(2, planes, async (params) => {
      await call(`POST ${CP}`, { params, body: { name: params.name } });
      await untilReady(client, params);
      const inside = await enter(client, params);
      await mapAtOnce(8, [...Array(OBJECTS).keys()], (index) =>
        inside.create(CONFIG_MAPS, {
          metadata: { namespace: 'default', name: `item-${index}`, labels: { bench: 'true' } },
          data: { text: randomBytes(1000).toString('hex') },
        }),
      );
      const { id } = await call(`POST ${CP}/{name}/snapshots`, { params, body: {} });
      const isTaken = async (): Promise<boolean> =>
        (await call('GET /namespaces/{namespace}/snapshots/{id}', { params: { ...params, id } })).complete;
      await waitUntil('the snapshot', isTaken, PATIENCE);
      return id;
    });
    await sleep(SAVED_WITHIN_MS);
    return ids;
  });
  await cp(join(directory, 'store'), join(directory, 'copy'), { recursive: true });

  const together = await withSandbox('store', (client, kubeconfig) =>
    timed(client, async () => {
      await promisify(execFile)(process.execPath, [
        'dist/planedeck.js',
        'recover',
        `--kubeconfig=${kubeconfig}`,
        ...storeFlags('store'),
        '--yes',
      ]);
      for (const plane of planes) await untilReady(client, plane);
    }),
  );
  const apart = await withSandbox('copy', (client) =>
    timed(client, async () => {
      const { call } = client;
      for (const name of tenants) await call('POST /tenants', { body: { name } });
      for (const [index, params] of planes.entries()) {
        const id = snapshots[index] ?? '';
        await call('POST /stored-snapshots/{id}/adopt', { params: { id }, body: { namespace: params.namespace } });
        await call(`POST ${CP}`, { params, body: { name: params.name, fromSnapshot: id } });
        await untilReady(client, params);
      }
    }),
  );
  console.log(`${SIZE} control planes of ${OBJECTS} objects, in ${tenants.length} tenants`);
  console.log(
    `  planedeck recover ${together.toFixed(1)} s, one at a time ${apart.toFixed(1)} s, a ratio of ${(apart / together).toFixed(2)}`,
  );
} finally {
  await rm(directory, { recursive: true, force: true });
}
