import { get, type ClientRequest } from 'node:http';
import type { Page } from '@playwright/test';
import { CONTROL_PLANES } from '@/lib/kube/resources';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { sleep, waitUntil } from '@/server/timing';
import { countWatches } from './baselines';
import { heapOf } from './browser';
import { NARROW_USERS, refAt, statusOf } from './load';
import { megabytes, ms, percentile, report, reportUnder, timed } from './measure';
import { firstPage, type Server } from './server';

const STREAMS = 200;
const CHANGES_PER_SECOND = 200;
const CHANGES_AT_ONCE = 32;
const SOAK_MS = 120_000;
/** A client is seen to stall only once the kernel's buffers, of some megabytes, are full. */
const STALL_WAIT_MS = 240_000;
/** Growth that the timing of collections can account for. */
const FLAT = 1.15;

function openStream({ url, tokens }: Server, user: string, reads: boolean): ClientRequest {
  const options = { agent: false, headers: { Authorization: `Bearer ${tokens[user]}` } };
  const request = get(`${url}/api/v1/events`, options, (response) => {
    response.on('error', () => undefined);
    if (reads) response.resume();
  });
  return request.on('error', () => undefined);
}

/** Writes statuses at a steady rate, as far as the API server keeps up. Resolves to the rate that it reached. */
async function churn({ apiServer: { admin } }: Kubernetes, size: number, signal: AbortSignal): Promise<number> {
  const began = performance.now();
  let sent = 0;
  const writer = async (): Promise<void> => {
    while (!signal.aborted) {
      const index = sent++;
      await sleep(Math.max(0, began + (index * 1000) / CHANGES_PER_SECOND - performance.now()));
      const ref = refAt((index * 7919) % size);
      await admin.patch(CONTROL_PLANES, ref, { status: statusOf(ref, `Change${index}`) }, { subresource: 'status' });
    }
  };
  await Promise.all(Array.from({ length: CHANGES_AT_ONCE }, writer));
  return (sent * 1000) / (performance.now() - began);
}

/** Half of the streams are an admin's, who hears of every change, and half are tenants'. One more never reads. */
export async function soak(kubernetes: Kubernetes, server: Server, page: Page, size: number): Promise<void> {
  const token = server.tokens.admin ?? '';
  const streams = (): Promise<number> => server.metric('planedeck_open_streams');
  await page.goto(`${server.url}/control-planes`);
  await waitUntil("the tab's stream", async () => (await streams()) === 1);
  const watchesBefore = await countWatches(kubernetes, token);
  const users = Array.from(
    { length: STREAMS },
    (_, index) => NARROW_USERS[index % (NARROW_USERS.length * 2)] ?? 'admin',
  );
  const clients = [...users.map((user) => openStream(server, user, true)), openStream(server, 'admin', false)];
  await waitUntil('the streams', async () => (await streams()) === STREAMS + 2);
  const watches = await countWatches(kubernetes, token);
  report(`API server watches, with 1 and ${STREAMS + 2} streams`, `${watchesBefore} and ${watches}`, [
    'no growth',
    watches <= watchesBefore,
  ]);

  const life = new AbortController();
  const churning = churn(kubernetes, size, life.signal);
  const began = performance.now();
  const elapsed = (): number => performance.now() - began;
  const [lists, heaps, tabHeaps]: [number[], number[], number[]] = [[], [], []];
  while (elapsed() < SOAK_MS) {
    lists.push(await timed(() => firstPage(server, lists.length)));
    if (lists.length % 10 === 0) heaps.push(await server.metric('nodejs_heap_size_used_bytes'));
    if (tabHeaps.length === 0 && elapsed() > SOAK_MS / 4) tabHeaps.push(await heapOf(page));
    await sleep(200);
  }
  tabHeaps.push(await heapOf(page));
  const resident = await server.metric('process_resident_memory_bytes');
  while ((await streams()) > STREAMS + 1 && elapsed() < STALL_WAIT_MS) await sleep(1_000);
  const [left, droppedAfter] = [await streams(), elapsed()];
  life.abort();

  const rate = await churning;
  report('Changes a second that the API server took', rate.toFixed(0), ['200', rate >= CHANGES_PER_SECOND * 0.98]);
  reportUnder('First page meanwhile, p95', percentile(lists, 0.95), 100);
  // The lowest reading of each half is the nearest to what a collection would leave.
  const floors = [heaps.slice(0, heaps.length / 2), heaps.slice(heaps.length / 2)].map((half) => Math.min(...half));
  for (const [work, [early = 0, late = 0]] of Object.entries({ 'Server heap': floors, 'Tab heap': tabHeaps }))
    report(`${work}, early and late`, `${megabytes(early)} and ${megabytes(late)}`, ['flat', late <= early * FLAT]);
  report('Server memory at the end, resident', megabytes(resident), ['400 MB', resident <= 400e6]);
  const outcome = left > STREAMS + 1 ? 'still open' : 'dropped';
  report('The stalled client', `${outcome} after ${ms(droppedAfter)}`, ['dropped, and no other', left === STREAMS + 1]);
  for (const client of clients) client.destroy();
}
