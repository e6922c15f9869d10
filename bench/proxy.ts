import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { Agent as PlainAgent, get as plainGet, type IncomingMessage } from 'node:http';
import { Agent, get } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { proxyPath } from '@/lib/access/request';
import { CP } from '@/lib/contract/call';
import { createClient } from '@/lib/contract/client';
import { readKubeconfig, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { KubeClient } from '@/server/kube/client';
import { connect } from '@/server/kube/connection';
import { mapAtOnce, sleep, waitUntil } from '@/server/process/timing';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { freePort } from '@/server/sandbox/ports';

/*
 * The proxy, beside a direct connection and `kubectl proxy`. A sandbox gives the control plane, and the proxy that is
 * measured is a `planedeck serve` of its own.
 */

/** Words such as `latency`, `start`, `list` or `watches`. With none, everything is measured. */
const wants = (part: string): boolean => process.argv.length === 2 || process.argv.includes(part);
const CLI = 'dist/planedeck.js';
const CONFIG = '/api/v1/namespaces/default/configmaps';
const [ROUNDS, WATCHES, LIST_MB] = [1500, 2000, 100];
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const quantile = (times: number[], share: number): number =>
  times.toSorted((a, b) => a - b)[Math.floor(times.length * share)] ?? NaN;
const verdict = (isMet: boolean): string => (isMet ? 'met' : 'MISS');

interface Way {
  name: string;
  pid?: number;
  get(path: string): Promise<IncomingMessage>;
}

function wayTo(name: string, server: string, { token, ca, pid }: { token?: string; ca?: string; pid?: number }): Way {
  const agent = ca ? new Agent({ keepAlive: true, ca: atob(ca) }) : new PlainAgent({ keepAlive: true });
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  return {
    name,
    pid,
    async get(path) {
      const [answer] = (await once((ca ? get : plainGet)(server + path, { agent, headers }), 'response')) as [
        IncomingMessage,
      ];
      if (answer.statusCode !== 200) throw new Error(`${name} answered ${answer.statusCode} for ${path}.`);
      return answer.on('error', () => undefined);
    },
  };
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const fetchWhole = async (way: Way, path: string): Promise<unknown> => once((await way.get(path)).resume(), 'end');

async function residentMb({ pid }: Way): Promise<number> {
  return Number(/VmRSS:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}

async function latency(ways: Way[], managementCalls: () => Promise<number>): Promise<void> {
  const times = ways.map((): number[] => []);
  const round = async (): Promise<void> => {
    for (const [index, way] of ways.entries())
      times[index]?.push(await timed(() => fetchWhole(way, `${CONFIG}/small`)));
  };
  for (let done = 0; done < ROUNDS; done++) await round();
  for (const each of times) each.length = 0;
  const before = await managementCalls();
  const ms = await timed(async () => {
    for (let done = 0; done < ROUNDS; done++) await round();
  });
  const during = await managementCalls();
  await sleep(ms);
  const idle = (await managementCalls()) - during;

  const [direct = NaN, kubectl = NaN] = times.map((each) => quantile(each, 0.5));
  for (const [index, { name }] of ways.entries()) {
    const [median = NaN, p95 = NaN] = [0.5, 0.95].map((share) => quantile(times[index] ?? [], share));
    const ratio = (median - direct) / (kubectl - direct);
    const added =
      index > 1
        ? `; adds ${ratio.toFixed(2)} times what kubectl proxy does, and the target is 1.5: ${verdict(ratio <= 1.5)}`
        : '';
    console.log(`One GET, ${name}: median ${median.toFixed(2)} ms, p95 ${p95.toFixed(2)} ms${added}`);
  }
  console.log(
    `Reads and reviews at the management API server: ${during - before} during ${ROUNDS} rounds, ${idle} in as long with none`,
  );
}

async function watches(way: Way, change: () => Promise<unknown>): Promise<void> {
  const before = await residentMb(way);
  const path = `${CONFIG}?watch=true&fieldSelector=metadata.name%3Dsmall`;
  const open = await mapAtOnce(20, range(WATCHES), async () => {
    const answer = await way.get(path);
    await once(answer, 'data');
    return answer;
  });
  const grown = (await residentMb(way)) - before;
  const ms = await timed(() => Promise.all([...open.map((answer) => once(answer, 'data')), change()]));
  for (const answer of open) answer.destroy();
  console.log(
    `${WATCHES} watches, ${way.name}: ${grown.toFixed(0)} MB more than its ${before.toFixed(0)} MB (${verdict(grown < 150)}); a change reached all in ${ms.toFixed(0)} ms`,
  );
}

async function largeList(way: Way, path: string): Promise<void> {
  const samples: Promise<number>[] = [];
  const sampler = setInterval(() => way.pid && samples.push(residentMb(way)), 20);
  const before = way.pid ? await residentMb(way) : 0;
  let bytes = 0;
  const ms = await timed(async () => {
    for await (const chunk of await way.get(path)) bytes += (chunk as Buffer).length;
  });
  clearInterval(sampler);
  const grown = way.pid
    ? `, at most ${(Math.max(before, ...(await Promise.all(samples))) - before).toFixed(0)} MB more memory`
    : '';
  console.log(`A list of ${(bytes / 1e6).toFixed(0)} MB, ${way.name}: ${ms.toFixed(0)} ms${grown}`);
}

async function startTimes(env: NodeJS.ProcessEnv, commands: Record<string, string[]>): Promise<void> {
  for (const [name, args] of Object.entries(commands)) {
    const times: number[] = [];
    for (let done = 0; done < 15; done++)
      times.push(await timed(() => promisify(execFile)(process.execPath, args, { env })));
    console.log(`${name}: median ${quantile(times, 0.5).toFixed(0)} ms`);
  }
}

const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
const stops: (() => Promise<unknown>)[] = [];

/** Resolves once the program has printed a line that matches. */
async function launch(program: string, args: string[], ready: RegExp): Promise<{ pid?: number; url: string }> {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  stops.unshift(() => (child.kill(), exited));
  for await (const line of createInterface(child.stdout as Readable)) {
    const url = ready.exec(line)?.[1];
    if (url) return (child.stdout.resume(), { pid: child.pid, url });
  }
  throw new Error(`${program} ended before it was ready.`);
}

try {
  await launch(
    process.execPath,
    [CLI, 'sandbox', '--scenario=empty', '--port=0', `--data-dir=${directory}`],
    /ready at (\S+)/,
  );
  const read = async <T>(file: string): Promise<T> => JSON.parse(await readFile(join(directory, file), 'utf8')) as T;
  const { kubeconfig, tokens } = await read<{ kubeconfig: string; tokens: Record<string, string> }>('sandbox.json');
  const { ports } = await read<{ ports: { router: number } }>('state.json');
  const serveArgs = [
    'serve',
    '--kubeconfig',
    kubeconfig,
    '--port=0',
    `--shared-api-url=https://127.0.0.1:${ports.router}`,
  ];
  const startServe = (): ReturnType<typeof launch> => launch(process.execPath, [CLI, ...serveArgs], /ready at (\S+)/);
  const [serve, behind] = [await startServe(), await startServe()];
  const token = tokens['platform-admin'] ?? '';
  const { call, send } = createClient({
    baseUrl: serve.url,
    fetch: (url, init) => fetch(url, { ...init, headers: { Authorization: `Bearer ${token}` } }),
  });

  const params = { namespace: 'team', name: 'dev' };
  await call('POST /tenants', { body: { name: 'team', controlPlane: { name: 'dev', className: 'starter' } } });
  await waitUntil('the control plane', async () => (await call(`GET ${CP}/{name}`, { params })).ready);
  const shared = await (await send(`GET ${CP}/{name}/kubeconfig`, { params })).text();
  const [inside, management] = [shared, await readFile(kubeconfig, 'utf8')].map(readKubeconfig);
  if (!inside || !management) throw new Error('A kubeconfig cannot be read.');
  const wayOf = (name: string, { cluster, user }: KubeconfigContext, pid?: number): Way =>
    wayTo(name, cluster.server, { token: user.token, ca: cluster['certificate-authority-data'], pid });

  await writeFile(join(directory, 'shared'), shared);
  const { kubectl = 'kubectl' } = await resolveBinaries({ say: console.log });
  const baseline = await launch(
    kubectl,
    ['proxy', '--append-server-path', `--kubeconfig=${join(directory, 'shared')}`, `--port=${await freePort()}`],
    /serve on (\S+)/,
  );
  const access = await call(`POST ${CP}/{name}/access`, { params, body: { level: 'admin' } });
  const ways = [
    wayOf('direct', inside),
    wayTo('kubectl proxy', `http://${baseline.url}`, baseline),
    wayOf('Planedeck with its own TLS', { cluster: access.cluster, user: access }, serve.pid),
    // Like kubectl proxy, it then takes plain HTTP.
    wayTo('Planedeck as behind an Ingress', behind.url + proxyPath(params), { token: access.token, pid: behind.pid }),
  ];

  const client = new KubeClient(
    connect({ server: inside.cluster.server, caData: inside.cluster['certificate-authority-data'] }, inside.user),
    'user',
  );
  const small = { namespace: 'default', name: 'small' };
  await client.create(CONFIG_MAPS, { metadata: small });
  const metrics = wayOf('the management API server', management);
  if (wants('latency'))
    await latency(ways, async () => {
      let total = 0;
      for await (const line of createInterface(await metrics.get('/metrics')))
        if (
          /^apiserver_request_total.*resource="(secrets|configmaps|namespaces|controlplanes|\w*reviews)".*verb="(?!WATCH)/.test(
            line,
          )
        )
          total += Number(line.split(' ').at(-1));
      return total;
    });

  const env = {
    ...process.env,
    NODE_EXTRA_CA_CERTS: undefined,
    XDG_CONFIG_HOME: directory,
    PLANEDECK_SERVER: serve.url,
    PLANEDECK_TOKEN: token,
  };
  if (wants('start'))
    await startTimes(env, {
      'Node itself': ['-e', '0'],
      "kubectl's plugin, where the target is 300 ms": [CLI, 'credential', 'dev', '-n', 'team', '--level=admin'],
      'planedeck list': [CLI, 'list'],
    });

  if (wants('list'))
    await mapAtOnce(4, range(LIST_MB), (index) =>
      client.create(CONFIG_MAPS, {
        metadata: { namespace: 'kube-public', name: `large-${index}` },
        data: { text: 'x'.repeat(1e6) },
      }),
    );
  if (wants('list'))
    for (const query of [`?limit=${LIST_MB / 10}`, ''])
      for (const way of ways) await largeList(way, `/api/v1/namespaces/kube-public/configmaps${query}`);
  if (wants('watches'))
    for (const way of ways.slice(1))
      await watches(way, () => client.patch(CONFIG_MAPS, small, { data: { for: way.name } }));
} finally {
  for (const stop of stops) await stop();
  await rm(directory, { recursive: true, force: true });
}
process.exit();
