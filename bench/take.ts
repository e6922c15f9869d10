import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { generateX25519Identity } from 'age-encryption';
import { CP } from '@/lib/contract/call';
import { createClient } from '@/lib/contract/client';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { KubeClient } from '@/server/kube/client';
import { connect } from '@/server/kube/connection';
import { mapAtOnce, sleep, waitUntil } from '@/server/process/timing';
import { freePort } from '@/server/sandbox/ports';
import { startSandbox } from '@/server/sandbox/sandbox';
import { ADMIN_USER } from '@/server/sandbox/seed';

/*
 * How long a snapshot takes, from the request until the API says that it is complete. With `--beside FOLDER`, the built
 * checkout of another commit takes the same snapshots of the same control plane. The two programs take turns, since
 * only a leader runs jobs. Arguments such as `5000x2000` are objects, and the bytes in each.
 */

const { values: options, positionals } = parseArgs({
  options: { beside: { type: 'string' }, rounds: { type: 'string', default: '7' } },
  allowPositionals: true,
});
const CASES = (positionals.length > 0 ? positionals : ['1000x2000', '10000x2000', '1000x200000', '10000x20000']).map(
  (each) => each.split('x').map(Number),
);
const TARGET = 1.7;
const POLL_MS = 20;
/** A Planedeck that has just started has yet to become the leader, to read the types and to compile its code. */
const WARM_UPS = 2;

interface Figures {
  ms: number;
  cpuMs: number;
  bytes: number;
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

/** Of all its threads. */
async function cpuMsOf(pid: number | undefined): Promise<number> {
  const tasks = await readdir(`/proc/${pid}/task`);
  const stats = await Promise.all(tasks.map((task) => readFile(`/proc/${pid}/task/${task}/schedstat`, 'utf8')));
  return stats.reduce((sum, text) => sum + parseInt(text) / 1e6, 0);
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
  const flags = {
    kubeconfig: sandbox.kubeconfig,
    port: String(await freePort()),
    'shared-api-url': sharedApiUrl,
    'external-api-url': sharedApiUrl,
    'snapshot-store': join(directory, 'store'),
    'snapshot-key': join(directory, 'key'),
  };
  await writeFile(flags['snapshot-key'], await generateX25519Identity());
  const baseUrl = `http://127.0.0.1:${flags.port}`;
  const Authorization = `Bearer ${signInUsers.find(({ name }) => name === ADMIN_USER)?.token}`;
  const { call, send } = createClient({
    baseUrl,
    fetch: (url, init) => fetch(url, { ...init, headers: { ...init?.headers, Authorization } }),
  });

  async function serving<Result>(checkout: string, work: (pid?: number) => Promise<Result>): Promise<Result> {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const serve = spawn(process.execPath, [resolve(checkout, 'dist/planedeck.js'), 'serve', ...args], {
      stdio: 'ignore',
    });
    const exited = once(serve, 'exit');
    try {
      await waitUntil(`the Planedeck in ${checkout}`, () =>
        fetch(`${baseUrl}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        ),
      );
      return await work(serve.pid);
    } finally {
      serve.kill();
      await exited;
    }
  }

  const params = { namespace: 'default', name: 'bench' };
  const kubeconfig = await serving('.', async () => {
    await call(`POST ${CP}`, { params, body: { name: params.name, controllers: false } });
    await waitUntil('the control plane', async () => (await call(`GET ${CP}/{name}`, { params })).ready);
    return (await send(`GET ${CP}/{name}/kubeconfig`, { params })).text();
  });
  const { cluster, user } = readKubeconfig(kubeconfig) ?? {};
  const inside = new KubeClient(
    connect({ server: cluster?.server ?? '', caData: cluster?.['certificate-authority-data'] }, { token: user?.token }),
    'user',
  );

  async function takeOne(pid?: number): Promise<Figures> {
    const cpuBefore = await cpuMsOf(pid);
    const began = performance.now();
    const { id } = await call(`POST ${CP}/{name}/snapshots`, { params, body: {} });
    const place = { params: { ...params, id } };
    for (;;) {
      await sleep(POLL_MS);
      const { phase, complete, error, bytes = 0 } = await call('GET /namespaces/{namespace}/snapshots/{id}', place);
      if (phase === 'Running') continue;
      if (!complete) throw new Error(error ?? 'The snapshot is partial.');
      const figures = { ms: performance.now() - began, cpuMs: (await cpuMsOf(pid)) - cpuBefore, bytes };
      await call('DELETE /namespaces/{namespace}/snapshots/{id}', place);
      // What follows a job, such as giving up its lock, must not count against the next one.
      await sleep(300);
      return figures;
    }
  }

  async function measure(checkout: string): Promise<number> {
    const rounds: Figures[] = [];
    await serving(checkout, async (pid) => {
      while (rounds.length < WARM_UPS + Number(options.rounds)) rounds.push(await takeOne(pid));
    });
    const all = (figure: keyof Figures): number[] => rounds.slice(WARM_UPS).map((each) => Math.round(each[figure]));
    const spread = `${Math.min(...all('ms'))} to ${Math.max(...all('ms'))}`;
    console.log(
      `  ${checkout === '.' ? 'this build' : checkout}: ${median(all('ms'))} ms (${spread}), ` +
        `${median(all('cpuMs'))} ms of Planedeck's CPU, ${(median(all('bytes')) / 1e6).toFixed(1)} MB`,
    );
    return median(all('ms'));
  }

  let present = 0;
  let bytesOfPresent = 0;
  const metadataOf = (index: number): { namespace: string; name: string } => ({
    namespace: 'default',
    name: `item-${index}`,
  });
  const range = (from: number, to: number): number[] => Array.from({ length: to - from }, (_, index) => from + index);
  for (const [objects = 0, bytes = 0] of CASES) {
    const kept = bytes === bytesOfPresent ? Math.min(objects, present) : 0;
    await mapAtOnce(8, range(kept, present), (index) => inside.delete(CONFIG_MAPS, metadataOf(index)));
    await mapAtOnce(8, range(kept, objects), async (index) => {
      const data = { text: randomBytes(bytes / 2).toString('hex') };
      await inside.create(CONFIG_MAPS, { metadata: metadataOf(index), data });
    });
    [present, bytesOfPresent] = [objects, bytes];

    console.log(`\n${objects} objects of ${bytes} bytes, median of ${options.rounds}`);
    const ms = await measure('.');
    if (!options.beside) continue;
    const times = (await measure(options.beside)) / ms;
    console.log(`  ${times.toFixed(2)} times as fast, ${times >= TARGET ? 'met' : 'MISS'}`);
  }
} finally {
  life.abort();
  for (const cleanUp of cleanUps) await cleanUp();
}
