import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { startKubernetes } from '@/server/sandbox/kubernetes';
import { freePort } from '@/server/sandbox/ports';
import { openTab, timeRows } from './fleet/browser';
import { loadFleet } from './fleet/load';
import { median, ms, report, reportWithin } from './fleet/measure';
import { startServer, type Server } from './fleet/server';

/* Three linked Planedecks, each on an API server of its own, and a browser that opens their pages with an empty cache. */

const ROUNDS = 9;
const NAMES = ['north', 'south', 'west'];
const size = Number(process.argv[2] ?? 10_000);
const tokens = { admin: randomUUID(), planedeck: randomUUID() };
const binaries = await resolveBinaries({ say: console.log });
const ports = await Promise.all(NAMES.map(() => freePort()));
const stops: (() => Promise<unknown>)[] = [];

async function startCluster(index: number): Promise<Server> {
  const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
  stops.push(() => rm(directory, { recursive: true, force: true }));
  const kubernetes = await startKubernetes({ directory, binaries, port: await freePort(), tokens });
  stops.push(() => kubernetes.stop());
  await loadFleet(kubernetes, size);
  const kubeconfig = await kubernetes.saveKubeconfig('planedeck.kubeconfig', 'planedeck', { token: tokens.planedeck });
  const naming = NAMES.map((name, at) =>
    at === index ? `--name=${name}` : `--link=${name}=http://127.0.0.1:${ports[at]}`,
  );
  const server = await startServer(kubeconfig, tokens, [`--port=${ports[index]}`, ...naming]);
  stops.push(() => server.stop());
  // It answers once the first audit has ended, which would otherwise share the cores with the browser.
  await server.get('admin', '/findings?limit=1');
  return server;
}

try {
  const servers = await Promise.all(NAMES.map((_, index) => startCluster(index)));
  const browser = await chromium.launch({ executablePath: process.env.PLANEDECK_BROWSER });
  stops.push(() => browser.close());
  const singles = servers.map(({ url }) => ({
    url: `${url}/control-planes`,
    wanted: ['team-0'],
    times: [] as number[],
  }));
  // The fleets are alike, so the first page is whole once it has a row of each.
  const merged = { url: `${servers[0]?.url}/clusters`, wanted: NAMES, times: [] as number[] };
  for (let round = 0; round < ROUNDS; round++)
    for (const { url, wanted, times } of [...singles, merged]) {
      const page = await openTab(browser, ...servers);
      times.push(await timeRows(page, url, wanted));
      await page.context().close();
    }
  const baselines = singles.map(({ times }) => median(times));
  report("Baseline: each cluster's own first page", baselines.map(ms).join(', '));
  reportWithin(`The merged first page of 3 × ${size}`, median(merged.times), Math.max(...baselines), 1.5);
} finally {
  for (const stop of stops.toReversed()) await stop();
}
