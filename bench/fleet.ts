import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { chromium } from '@playwright/test';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { fetchLists, kubectl } from './fleet/baselines';
import { compareBuilds } from './fleet/beside';
import { measureColdLoad, measureLiveness, measureTyping, openTab } from './fleet/browser';
import { measureChangeCost, prepareChurn, type Churn } from './fleet/churn';
import { loadFleet, NARROW_USERS, PER_NAMESPACE, WIDE_NAMESPACES, WIDE_USERS } from './fleet/load';
import * as measure from './fleet/measure';
import { firstPage, startServer, type Server } from './fleet/server';
import { soak } from './fleet/soak';
import { withKubernetes } from './support/kubernetes';

/*
 * The production build and kubectl, on one real API server that holds a fleet. No controller runs.
 * With `--beside FOLDER`, the fleet page is also compared with that of the build in that folder.
 */

const { median, megabytes, ms, percentile, repeat, report, timed } = measure;
const { values: flags } = parseArgs({
  options: {
    size: { type: 'string', default: '10000' },
    'no-soak': { type: 'boolean' },
    'no-browser': { type: 'boolean' },
    beside: { type: 'string' },
  },
});
const size = Number(flags.size);
if (!Number.isInteger(size / PER_NAMESPACE) || size < 1_000) {
  console.error(`--size must be a multiple of ${PER_NAMESPACE}, and at least 1000.`);
  process.exit(1);
}
const users = ['admin', 'planedeck', ...NARROW_USERS, ...WIDE_USERS];
const tokens = Object.fromEntries(users.map((user) => [user, randomUUID()]));

const findingsKnown = (server: Server): Promise<number> => timed(() => server.get('admin', '/findings?limit=1'));

async function firstRequest(server: Server, user: string, namespaces: number): Promise<number> {
  return timed(async () => {
    const { total } = (await (await server.get(user, '/control-planes')).json()) as { total: number };
    if (total !== namespaces * PER_NAMESPACE) throw new Error(`${user} sees ${total} control planes.`);
  });
}

async function measureRequests(server: Server, baselines: { all: number; one: number }): Promise<void> {
  const pages = await repeat(350, (index) => timed(() => firstPage(server, index)));
  measure.reportFaster('First page, any filter or sort, p95', percentile(pages, 0.95), baselines.all, 100);
  const narrow = await repeat(NARROW_USERS.length, (index) => firstRequest(server, NARROW_USERS[index] ?? '', 1));
  measure.reportWithin("A tenant's first request, 1 namespace", median(narrow), baselines.one, 2);
  const many = Math.min(WIDE_NAMESPACES, size / PER_NAMESPACE);
  const wide = await repeat(WIDE_USERS.length, (index) => firstRequest(server, WIDE_USERS[index] ?? '', many));
  measure.reportUnder(`A tenant's first request, ${many} namespaces`, median(wide), 500);
  const migrations = await repeat(9, () => timed(async () => (await server.get('admin', '/migrations')).json()));
  measure.reportUnder('Listing migrations', median(migrations), 50);
  const resident = await server.metric('process_resident_memory_bytes');
  const heap = await server.metric('nodejs_heap_size_used_bytes');
  report('Server memory, resident', `${megabytes(resident)}, of which heap ${megabytes(heap)}`, [
    '400 MB',
    resident <= 400e6,
  ]);
}

async function measureInBrowser(
  kubernetes: Kubernetes,
  server: Server,
  kubectlMs: number,
  churn: Churn,
): Promise<void> {
  const browser = await chromium.launch({ executablePath: process.env.PLANEDECK_BROWSER });
  try {
    await measureColdLoad(browser, server, kubectlMs);
    const page = await openTab(browser, server);
    await measureTyping(page, server);
    await measureLiveness(page, server, kubernetes.apiServer.admin);
    if (!flags['no-soak']) await soak(kubernetes, server, page, churn);
  } finally {
    await browser.close();
  }
}

async function run(kubernetes: Kubernetes): Promise<void> {
  const kubeconfigOf = (user: string): Promise<string> =>
    kubernetes.saveKubeconfig(`${user}.kubeconfig`, user, { token: tokens[user] });
  const admin = await kubeconfigOf('admin');
  const lists = (): Promise<number> => timed(() => fetchLists(kubernetes, tokens.admin ?? ''));
  const getting = (...args: string[]): Promise<number> =>
    timed(() => kubectl(kubernetes, admin, ['get', 'controlplanes', ...args]));
  const samples = size > 10_000 ? 1 : 3;

  // The first of each fills the API server's caches, and kubectl's.
  await lists();
  const one = median((await repeat(6, () => getting('-n', 'team-0'))).slice(1));
  const all = median(await repeat(samples, () => getting('-A')));
  report('Baseline: kubectl get controlplanes -A', ms(all));
  report('Baseline: kubectl get controlplanes -n one', ms(one));

  // The lists and the starts take turns, so that whatever else the machine does weighs on both. The last server stays.
  const service = await kubeconfigOf('planedeck');
  const [raws, starts]: [number[], number[]] = [[], []];
  let server: Server | undefined;
  do {
    await server?.stop();
    raws.push(await lists());
    const began = performance.now();
    server = await startServer(service, tokens);
    starts.push(performance.now() - began);
  } while (starts.length < samples);
  try {
    report('Baseline: the same lists, raw', ms(median(raws)));
    measure.reportWithin('Process start to ready', median(starts), median(raws), 1.25);
    report('Then until every finding is known', ms(await findingsKnown(server)));
    await measureRequests(server, { all, one });
    const churn = await prepareChurn(kubernetes);
    if (!flags['no-browser']) await measureInBrowser(kubernetes, server, all, churn);
    await measureChangeCost(server, churn);
    if (flags.beside) {
      // It is read-only, so that two releases do not write to one cluster.
      const other = await startServer(service, tokens, ['--port=0', '--read-only'], flags.beside);
      try {
        await findingsKnown(other);
        await compareBuilds(server, other);
      } finally {
        await other.stop();
      }
    }
  } finally {
    await server.stop();
  }
}

await withKubernetes(tokens, async (kubernetes) => {
  const loading = await timed(() => loadFleet(kubernetes, size));
  console.log(`${size} control planes, loaded in ${ms(loading)}; ${measure.describeMachine()}\n`);
  await run(kubernetes);
});
