import { get } from 'node:http';
import type { Page } from '@playwright/test';
import { childOf, sleep, waitUntil } from '@/server/process/timing';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { countWatches } from './baselines';
import { heapOf } from './browser';
import { CHANGES_PER_SECOND, type Churn } from './churn';
import { NARROW_USERS } from './load';
import { megabytes, percentile, report, reportUnder, timed } from './measure';
import { firstPage, type Server } from './server';

const STREAMS = 200;
const SOAK_MS = 120_000;
/** Growth that the timing of collections can account for. */
const FLAT = 1.15;

/** A client that reads connects again when its stream ends, as a browser does. */
function holdStream(server: Server, user: string, reads: boolean, signal: AbortSignal): void {
  const options = { agent: false, signal, headers: { Authorization: `Bearer ${server.tokens[user]}` } };
  get(`${server.url}/api/v1/events`, options, (response) => {
    response.on('error', () => undefined);
    if (reads) response.resume().on('end', () => signal.aborted || holdStream(server, user, reads, signal));
  }).on('error', () => undefined);
}

/** Half of the streams are an admin's, who hears of every change, and half are tenants'. One more never reads. */
export async function soak(kubernetes: Kubernetes, server: Server, page: Page, churn: Churn): Promise<void> {
  const token = server.tokens.admin ?? '';
  const streams = (): Promise<number> => server.metric('planedeck_open_streams');
  await page.goto(`${server.url}/control-planes`);
  await waitUntil("the tab's stream", async () => (await streams()) === 1);
  const watchesBefore = await countWatches(kubernetes, token);
  const clients = childOf(new AbortController().signal);
  for (let index = 0; index < STREAMS; index++)
    holdStream(server, NARROW_USERS[index % (NARROW_USERS.length * 2)] ?? 'admin', true, clients.signal);
  holdStream(server, 'admin', false, clients.signal);
  await waitUntil('the streams', async () => (await streams()) === STREAMS + 2);
  const watches = await countWatches(kubernetes, token);
  report(`API server watches, with 1 and ${STREAMS + 2} streams`, `${watchesBefore} and ${watches}`, [
    'no growth',
    watches <= watchesBefore,
  ]);

  const life = new AbortController();
  const churning = churn(life.signal);
  const began = performance.now();
  const elapsed = (): number => performance.now() - began;
  const [lists, heaps, tabHeaps, residents]: [number[], number[], number[], number[]] = [[], [], [], []];
  while (elapsed() < SOAK_MS) {
    lists.push(await timed(() => firstPage(server, lists.length)));
    if (lists.length % 10 === 0) {
      heaps.push(await server.metric('nodejs_heap_size_used_bytes'));
      residents.push(await server.metric('process_resident_memory_bytes'));
    }
    if (tabHeaps.length === 0 && elapsed() > SOAK_MS / 4) tabHeaps.push(await heapOf(page));
    await sleep(200);
  }
  tabHeaps.push(await heapOf(page));
  life.abort();

  const rate = await churning;
  report('Changes a second', rate.toFixed(0), ['200', rate >= CHANGES_PER_SECOND * 0.98]);
  reportUnder('First page meanwhile, p95', percentile(lists, 0.95), 100);
  // The lowest reading of each half is the nearest to what a collection would leave.
  const floors = [heaps.slice(0, heaps.length / 2), heaps.slice(heaps.length / 2)].map((half) => Math.min(...half));
  for (const [work, [early = 0, late = 0]] of Object.entries({ 'Server heap': floors, 'Tab heap': tabHeaps }))
    report(`${work}, early and late`, `${megabytes(early)} and ${megabytes(late)}`, ['flat', late <= early * FLAT]);
  const resident = Math.max(...residents);
  report('Server memory meanwhile, resident at most', megabytes(resident), ['400 MB', resident <= 400e6]);
  // By then, any client that was between two streams has its next.
  await sleep(3_000);
  const dropped = STREAMS + 2 - (await streams());
  report('Clients dropped, of which one never read', String(dropped), ['that one', dropped === 1]);
  clients.abort();
}
