import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CP } from '@/lib/contract/call';
import { createClient } from '@/lib/contract/client';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import type { ConfigMap } from '@/lib/kube/core';
import { CONFIG_MAPS, NAMESPACES, resourcePath } from '@/lib/kube/resources';
import type { JobView } from '@/lib/snapshots/api';
import { KubeClient } from '@/server/kube/client';
import { connect } from '@/server/kube/connection';
import { mapAtOnce, sleep, waitUntil } from '@/server/process/timing';
import { freePort } from '@/server/sandbox/ports';
import { startSandbox } from '@/server/sandbox/sandbox';
import { ADMIN_USER } from '@/server/sandbox/seed';

/*
 * Snapshots and restores, beside `kubectl get` of every type and the raw creates. The sandbox's Kubernetes runs in this
 * process, and what is measured is a `planedeck serve` of its own.
 */

/** Objects, and the bytes in each. Arguments such as `5000x2000` replace these. */
const CASES = (
  process.argv.length > 2 ? process.argv.slice(2) : ['1000x2000', '10000x2000', '1000x200000', '10000x20000']
).map((each) => each.split('x').map(Number));
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const POLL_MS = 50;
/** As many as a restore has connections. */
const CREATES_AT_ONCE = 8;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
const verdict = (isMet: boolean): string => (isMet ? 'met' : 'MISS');

// Each case has an etcd of its own, since together they would fill one.
if (CASES.length > 1) {
  const self = [...process.execArgv, ...process.argv.slice(1, 2)];
  for (const each of CASES) execFileSync(process.execPath, [...self, each.join('x')], { stdio: 'inherit' });
  process.exit();
}

const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
const life = new AbortController();
const cleanUps: (() => unknown)[] = [() => rm(directory, { recursive: true, force: true })];
try {
  const sandbox = await startSandbox({
    directory,
    scenario: 'empty',
    say() {},
    defer: (each) => cleanUps.unshift(each),
    signal: life.signal,
  });
  const { sharedApiUrl = '', signInUsers } = sandbox.config;
  const port = String(await freePort());
  const flags = {
    kubeconfig: sandbox.kubeconfig,
    port,
    'shared-api-url': sharedApiUrl,
    'external-api-url': sharedApiUrl,
    'snapshot-store': join(directory, 'store'),
  };
  const serve = spawn(
    process.execPath,
    ['dist/planedeck.js', 'serve', ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`)],
    { stdio: 'ignore' },
  );
  cleanUps.unshift(() => serve.kill() && once(serve, 'exit'));

  const baseUrl = `http://127.0.0.1:${port}`;
  const Authorization = `Bearer ${signInUsers.find(({ name }) => name === ADMIN_USER)?.token}`;
  const { call, send } = createClient({
    baseUrl,
    fetch: (url, init) => fetch(url, { ...init, headers: { ...init?.headers, Authorization } }),
  });
  await waitUntil('Planedeck', () =>
    fetch(`${baseUrl}/readyz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  await call('POST /snapshot-key/downloads', {});
  const params = { namespace: 'default', name: 'bench' };
  await call(`POST ${CP}`, { params, body: { name: params.name } });
  await waitUntil('the control plane', async () => (await call(`GET ${CP}/{name}`, { params })).ready);
  const text = await (await send(`GET ${CP}/{name}/kubeconfig`, { params })).text();
  const kubeconfig = join(directory, 'inside.kubeconfig');
  await writeFile(kubeconfig, text);
  const { cluster, user } = readKubeconfig(text) ?? {};
  const inside = new KubeClient(
    connect({ server: cluster?.server ?? '', caData: cluster?.['certificate-authority-data'] }, { token: user?.token }),
    'user',
  );
  await inside.create(NAMESPACES, { metadata: { name: 'bulk' } });

  const kubectl = [
    sandbox.kubectl ?? 'kubectl',
    [`--kubeconfig=${kubeconfig}`, `--cache-dir=${directory}/cache`],
  ] as const;
  const { stdout } = await promisify(execFile)(kubectl[0], [
    ...kubectl[1],
    'api-resources',
    '--verbs=list',
    '-o',
    'name',
  ]);
  async function getEveryType(): Promise<void> {
    const [code] = (await once(
      spawn(kubectl[0], [...kubectl[1], 'get', stdout.trim().split('\n').join(), '-A', '-o', 'json'], {
        stdio: 'ignore',
      }),
      'exit',
    )) as [number];
    if (code !== 0) throw new Error(`kubectl exited with ${code}.`);
  }

  async function whole(look: () => Promise<JobView>): Promise<void> {
    let job = await look();
    while (job.phase === 'Running') job = await sleep(POLL_MS).then(look);
    const { complete, error, skipped } = job;
    if (!complete) throw new Error(error ?? JSON.stringify(skipped));
  }
  const wipe = (): Promise<unknown> =>
    inside.request({ method: 'DELETE', path: resourcePath(CONFIG_MAPS, { namespace: 'bulk' }), timeoutMs: 600_000 });
  const megabytes = async (field: string): Promise<number> =>
    Math.round(
      Number(new RegExp(`${field}:\\s*(\\d+)`).exec(await readFile(`/proc/${serve.pid}/status`, 'utf8'))?.[1]) / 1024,
    );

  /** Planedeck's, and with it that of this process, etcd and the API servers. Unlike the times, it holds on a busy machine. */
  async function cpuSeconds(): Promise<[number, number]> {
    const children = (await readFile(`/proc/${process.pid}/task/${process.pid}/children`, 'utf8')).trim().split(' ');
    const of = async (pid: unknown): Promise<number> => {
      const stat = await readFile(`/proc/${String(pid)}/stat`, 'utf8');
      const [user, system] = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12);
      return (Number(user) + Number(system)) / 100;
    };
    const all = await Promise.all([process.pid, ...children].map(of));
    return [await of(serve.pid), all.reduce((sum, each) => sum + each)];
  }

  console.log(`Planedeck at rest: ${await megabytes('VmRSS')} MB`);
  for (const [objects = 0, bytes = 0] of CASES) {
    const seconds: Record<string, number[]> = {};
    const cpu: Record<string, string> = {};
    const peaks: Record<string, number> = {};
    async function measure(name: string, work: () => Promise<unknown>): Promise<void> {
      // This resets the peak of resident memory.
      await writeFile(`/proc/${serve.pid}/clear_refs`, '5');
      const [ownBefore, allBefore] = await cpuSeconds();
      const began = performance.now();
      await work();
      (seconds[name] ??= []).push((performance.now() - began) / 1000);
      const [own, all] = await cpuSeconds();
      cpu[name] = `${(all - allBefore).toFixed(2)} s (Planedeck ${(own - ownBefore).toFixed(2)} s)`;
      peaks[name] = Math.max(peaks[name] ?? 0, await megabytes('VmHWM'));
    }
    const items = Array.from({ length: objects }, (_, index): ConfigMap => ({
      metadata: { namespace: 'bulk', name: `item-${index}` },
      data: { text: randomBytes(bytes / 2).toString('hex') },
    }));

    for (let round = 0; round < ROUNDS; round++) {
      let id = '';
      await measure('creates', () =>
        mapAtOnce(CREATES_AT_ONCE, items, async (item) => void (await inside.create(CONFIG_MAPS, item))),
      );
      await measure('kubectl', getEveryType);
      await measure('snapshot', async () => {
        ({ id } = await call(`POST ${CP}/{name}/snapshots`, { params, body: {} }));
        await whole(() => call('GET /namespaces/{namespace}/snapshots/{id}', { params: { ...params, id } }));
      });
      await wipe();
      await measure('restore', async () => {
        const restore = await call(`POST ${CP}/{name}/restores`, { params, body: { snapshot: id } });
        await whole(() => call(`GET ${CP}/{name}/restores/{id}`, { params: { ...params, ...restore } }));
      });
      await wipe();
    }

    const [creates = NaN, get = NaN, snapshot = NaN, restore = NaN] = Object.values(seconds).map(median);
    console.log(`\n${objects} objects of ${bytes} bytes, median of ${ROUNDS}`);
    console.log(
      `  kubectl get ${get.toFixed(2)} s, snapshot ${snapshot.toFixed(2)} s: ${(get / snapshot).toFixed(1)} times faster, ${verdict(get / snapshot >= 2)}`,
    );
    console.log(
      `  raw creates ${creates.toFixed(2)} s, restore ${restore.toFixed(2)} s: ${(restore / creates).toFixed(2)} times, ${verdict(restore / creates <= 1.25)}`,
    );
    console.log(`  CPU in the last round: raw creates ${cpu.creates}, restore ${cpu.restore}`);
    console.log(`  peak memory: ${peaks.snapshot} MB in a snapshot, ${peaks.restore} MB in a restore`);
  }
} finally {
  life.abort();
  for (const cleanUp of cleanUps) await cleanUp();
}
