import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { Agent as PlainAgent, get as plainGet, type IncomingMessage } from 'node:http';
import { connect as connectHttp2, type ClientHttp2Session } from 'node:http2';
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
import { LIMIT_ANNOTATIONS } from '@/lib/schemas/class-limits';
import { CLASSES } from '@/lib/schemas/kinds';
import { startApp } from '@/server/app/app';
import { configOf, serveCommand } from '@/server/cli/serve';
import { MAX_STREAMS } from '@/server/http/http2-server';
import { listen } from '@/server/http/listen';
import { createSiteServer } from '@/server/http/server';
import { KubeClient } from '@/server/kube/client';
import { loadClients } from '@/server/kube/clients';
import { connect } from '@/server/kube/connection';
import { mapAtOnce, sleep, waitUntil } from '@/server/process/timing';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { freePort } from '@/server/sandbox/ports';

/*
 * The proxy, beside a direct connection and `kubectl proxy`. A sandbox gives the control plane, and the proxy that is
 * measured is a `planedeck serve` of its own.
 */

/** Words such as `latency`, `limits`, `start`, `list` or `watches`. With none, everything is measured. */
const wants = (part: string): boolean => process.argv.length === 2 || process.argv.includes(part);
const CLI = 'dist/planedeck.js';
const CONFIG = '/api/v1/namespaces/default/configmaps';
const [ROUNDS, WATCHES, LIST_MB] = [1500, 2000, 100];
const LIMIT_TURNS = 20;
const WATCHES_TARGET_MB = 75;
const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const quantile = (times: number[], share: number): number =>
  times.toSorted((a, b) => a - b)[Math.floor(times.length * share)] ?? NaN;
const verdict = (isMet: boolean): string => (isMet ? 'met' : 'MISS');

interface Way {
  name: string;
  pid?: number;
  get(path: string): Promise<Readable>;
}

interface Target {
  token?: string;
  ca?: string;
  pid?: number;
}

type Ways = Record<'direct' | 'directHttp2' | 'kubectl' | 'plain' | 'tls' | 'tlsHttp2', Way>;

function wayTo(name: string, server: string, { token, ca, pid }: Target): Way {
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

/** Like client-go, it opens another connection when the others are full. */
function http2WayTo(name: string, server: string, { token, ca = '', pid }: Target): Way {
  const { origin, pathname } = new URL(server);
  const connections: { session: ClientHttp2Session; open: number }[] = [];
  const add = (): (typeof connections)[number] => {
    const session = connectHttp2(origin, { ca: atob(ca), settings: { initialWindowSize: 4 * 2 ** 20 } });
    session.on('error', () => undefined).once('connect', () => session.setLocalWindowSize(2 ** 30));
    const connection = { session, open: 0 };
    connections.push(connection);
    return connection;
  };
  return {
    name,
    pid,
    async get(path) {
      const connection = connections.find(({ session, open }) => !session.closed && open < MAX_STREAMS) ?? add();
      const stream = connection.session.request({ ':path': pathname + path, authorization: `Bearer ${token}` });
      connection.open++;
      stream.on('error', () => undefined).once('close', () => connection.open--);
      const [{ ':status': status }] = (await once(stream, 'response')) as [{ ':status': number }];
      if (status !== 200) throw new Error(`${name} answered ${status} for ${path}.`);
      return stream;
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

/** `kubectl proxy` takes only plain HTTP/1.1, so the target is for that. Each way adds to a direct one in its own protocol. */
async function latency(named: Ways, managementCalls: () => Promise<number>): Promise<void> {
  const ways = Object.values(named);
  const times = ways.map((): number[] => []);
  const round = async (): Promise<void> => {
    // In a new order each time, since a request meets what the one before it has left to do.
    const order = ways.map((way, index) => ({ way, index, place: Math.random() })).sort((a, b) => a.place - b.place);
    for (const { way, index } of order) times[index]?.push(await timed(() => fetchWhole(way, `${CONFIG}/small`)));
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

  const at = (share: number, way: Way): number => quantile(times[ways.indexOf(way)] ?? [], share);
  const addedBy = (way: Way): number =>
    at(0.5, way) - at(0.5, way === named.tlsHttp2 ? named.directHttp2 : named.direct);
  for (const way of ways) {
    const ratio = addedBy(way) / addedBy(named.kubectl);
    const remarks = [
      way.pid && `adds ${addedBy(way).toFixed(2)} ms`,
      way.pid && way !== named.kubectl && `${ratio.toFixed(2)} times what kubectl proxy adds`,
      way === named.plain && `the target is 1: ${verdict(ratio <= 1)}`,
    ];
    const figures = `median ${at(0.5, way).toFixed(2)} ms, p95 ${at(0.95, way).toFixed(2)} ms`;
    console.log(`One GET, ${way.name}: ${[figures, ...remarks.filter(Boolean)].join('; ')}`);
  }
  console.log(
    `Reads and reviews at the management API server: ${during - before} during ${ROUNDS} rounds, ${idle} in as long with none`,
  );
}

/** One control plane and one replica, with counting and limits switched on and off in turns, so that drift affects both alike. */
async function limits(
  requests: Record<string, () => Promise<unknown>>,
  setLimits: (isOn: boolean) => Promise<void>,
): Promise<void> {
  for (const [name, request] of Object.entries(requests)) {
    const [without, within]: [number[], number[]] = [[], []];
    for (const turn of range(LIMIT_TURNS + 4)) {
      const isOn = turn % 4 === 1 || turn % 4 === 2;
      await setLimits(isOn);
      const times: number[] = [];
      for (let done = 0; done < ROUNDS / 10; done++) times.push(await timed(request));
      // The first four turns only warm up.
      if (turn >= 4) (isOn ? within : without).push(...times);
    }
    const figures = (times: number[]): string =>
      `median ${quantile(times, 0.5).toFixed(2)} ms, p95 ${quantile(times, 0.95).toFixed(2)} ms`;
    const ratio = quantile(within, 0.5) / quantile(without, 0.5);
    console.log(
      `${name} without counting and limits: ${figures(without)}; with: ${figures(within)}; ${ratio.toFixed(2)} times, and the target is 1.1: ${verdict(ratio <= 1.1)}`,
    );
  }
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
  const target = way.name.startsWith('Planedeck')
    ? `, and the target is ${WATCHES_TARGET_MB}: ${verdict(grown <= WATCHES_TARGET_MB)}`
    : '';
  console.log(
    `${WATCHES} watches, ${way.name}: ${grown.toFixed(0)} MB more than its ${before.toFixed(0)} MB${target}; a change reached all in ${ms.toFixed(0)} ms`,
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
  const serve = await startServe();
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
  const wayOf = (name: string, { cluster, user }: KubeconfigContext, open = wayTo): Way =>
    open(name, cluster.server, { token: user.token, ca: cluster['certificate-authority-data'] });

  await writeFile(join(directory, 'shared'), shared);
  const { kubectl = 'kubectl' } = await resolveBinaries({ say: console.log });
  const startKubectlProxy = async (): Promise<Way> => {
    const flags = ['--append-server-path', `--kubeconfig=${join(directory, 'shared')}`, `--port=${await freePort()}`];
    const { url, pid } = await launch(kubectl, ['proxy', ...flags], /serve on (\S+)/);
    return wayTo('kubectl proxy, plain HTTP/1.1', `http://${url}`, { pid });
  };
  const access = await call(`POST ${CP}/{name}/access`, { params, body: { level: 'admin' } });
  const waysThrough = ({ url, pid }: typeof serve): Pick<Ways, 'plain' | 'tls' | 'tlsHttp2'> => {
    const [server, plain] = [url + proxyPath(params), { token: access.token, pid }];
    const secure = [
      server.replace('http:', 'https:'),
      { ...plain, ca: access.cluster['certificate-authority-data'] },
    ] as const;
    return {
      plain: wayTo('Planedeck, plain HTTP/1.1 as behind an Ingress', server, plain),
      tls: wayTo('Planedeck, HTTP/1.1 over its own TLS', ...secure),
      tlsHttp2: http2WayTo('Planedeck, HTTP/2 over its own TLS', ...secure),
    };
  };
  const named: Ways = {
    direct: wayOf('direct, HTTP/1.1', inside),
    directHttp2: wayOf('direct, HTTP/2', inside, http2WayTo),
    kubectl: await startKubectlProxy(),
    plain: waysThrough(await startServe()).plain,
    tls: waysThrough(await startServe()).tls,
    tlsHttp2: waysThrough(serve).tlsHttp2,
  };

  const client = new KubeClient(
    connect({ server: inside.cluster.server, caData: inside.cluster['certificate-authority-data'] }, inside.user),
    'user',
  );
  const small = { namespace: 'default', name: 'small' };
  await client.create(CONFIG_MAPS, { metadata: small });
  const metrics = wayOf('the management API server', management);
  if (wants('latency'))
    await latency(named, async () => {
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

  if (wants('limits')) {
    const asAdmin = new KubeClient(
      connect(
        { server: management.cluster.server, caData: management.cluster['certificate-authority-data'] },
        management.user,
      ),
      'user',
    );
    // No flag turns counting off, so this replica runs here, where its listeners can be bypassed. Its log is dropped, like the others'.
    process.stderr.write = () => true;
    const options = serveCommand()
      .action(() => undefined)
      .parse(serveArgs.slice(1), { from: 'user' })
      .opts<Parameters<typeof configOf>[0]>();
    const { manager, proxy, site } = startApp({ ...configOf(options), logRequests: false }, loadClients(options));
    stops.unshift(() => manager.stop());
    const served = site();
    const port = await listen(
      createSiteServer(() => served),
      '127.0.0.1',
      0,
    );
    const url = `http://127.0.0.1:${port}`;
    await waitUntil('the fleet to load', () => manager.watches.hasStarted);
    const count = proxy.finished.emit.bind(proxy.finished);

    const { maxBytes, maxObjects, maxRequestRate } = LIMIT_ANNOTATIONS;
    const setLimits = async (isOn: boolean): Promise<void> => {
      const values = { [maxBytes]: '200Mi', [maxObjects]: '50k', [maxRequestRate]: '5k' };
      const annotations = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, isOn ? value : null]));
      const { metadata } = await asAdmin.patch(CLASSES, { name: 'starter' }, { metadata: { annotations } });
      await waitUntil(
        'the limits',
        () => manager.fleet.classes.get(metadata)?.metadata.resourceVersion === metadata.resourceVersion,
      );
      proxy.finished.emit = isOn ? count : () => undefined;
    };
    const { plain } = waysThrough({ url });
    const caData = access.cluster['certificate-authority-data'];
    const server = url.replace('http:', 'https:') + proxyPath(params);
    const writer = new KubeClient(connect({ server, caData }, { token: access.token }), 'user');
    let written = 0;
    await limits(
      {
        'One GET': () => fetchWhole(plain, `${CONFIG}/small`),
        'One create of 1 KB': () =>
          writer.create(CONFIG_MAPS, {
            metadata: { namespace: 'kube-node-lease', name: `written-${written++}` },
            data: { text: 'x'.repeat(1000) },
          }),
      },
      setLimits,
    );
    await setLimits(false);
    await stops.shift()?.();
  }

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
      for (const way of Object.values(named)) await largeList(way, `/api/v1/namespaces/kube-public/configmaps${query}`);
  // Each in a new process, which has no memory to spare from earlier work.
  if (wants('watches'))
    for (const kind of ['kubectl', 'tlsHttp2', 'plain'] as const) {
      const way = kind === 'kubectl' ? await startKubectlProxy() : waysThrough(await startServe())[kind];
      await watches(way, () => client.patch(CONFIG_MAPS, small, { data: { for: way.name } }));
      await stops.shift()?.();
    }
} finally {
  for (const stop of stops) await stop();
  await rm(directory, { recursive: true, force: true });
}
process.exit();
