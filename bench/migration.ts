import { randomUUID } from 'node:crypto';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { CONFIG_MAPS, NAMESPACES, typeMeta } from '@/lib/kube/resources';
import { count } from '@/lib/numbers';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { createCrds } from '@/server/installation/install';
import { isWrite, type KubeClient } from '@/server/kube/client';
import type { KubeCall } from '@/server/kube/transport';
import { FREEZE_NAME } from '@/server/migration/freeze';
import { PROBE_PREFIX } from '@/server/migration/reads';
import { sleep } from '@/server/process/timing';
import { addLegacyControlPlane, readyStatus } from '@/test/support/legacy-fleet';
import { median } from './fleet/measure';
import { migrate, times, withKubernetes } from './migration/common';

/* Times how long a migration keeps the fleet frozen, against as many raw writes as it made, on the same API server. */

const SIZE = Number(parseArgs({ options: { size: { type: 'string', default: '1000' } } }).values.size);
const TARGET_RATIO = 1.5;
/** The garbage collector learns of a new scope every 30 s, so the runs begin at even points of that cycle. */
const START_DELAYS_MS = [0, 10_000, 20_000];
const COLLECT_EVERY_MS = 1_000;
const URL = 'https://shared.example.com';

const secondsSince = (began: number): number => (performance.now() - began) / 1000;

async function seed(client: KubeClient, index: number): Promise<void> {
  const name = `cp-${index}`;
  const endpointRef = { name: `${name}-endpoint` };
  await client.create(ENDPOINTS, { metadata: endpointRef, spec: { endpoint: URL } });
  await addLegacyControlPlane(client, { name }, { endpointRef });
  const created = await client.create(REGISTRATIONS, { metadata: { name }, spec: { controlPlaneRef: { name } } });
  await client.update(REGISTRATIONS, { ...created, status: readyStatus({ ready: true }) }, { subresource: 'status' });
}

/** An idle collector forgets the old scope and needs no waiting for. This gives it work, as a cluster in use does. */
async function keepCollectorBusy(client: KubeClient, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const uid = randomUUID();
    const ownerReferences = [{ ...typeMeta(CONFIG_MAPS), name: 'absent', uid }];
    await client.create(CONFIG_MAPS, { metadata: { namespace: 'default', name: `garbage-${uid}`, ownerReferences } });
    await sleep(COLLECT_EVERY_MS, signal);
  }
}

/** What a client did from sending the freeze's webhook configuration until its deletion was answered. */
interface Frozen {
  seconds: number;
  reads: number;
  dryRuns: number;
  /** Without those that probe the collector, so that a longer wait does not make the baseline slower. */
  writes: number;
}

function observeFreeze(client: KubeClient): Frozen {
  const frozen = { seconds: 0, reads: 0, dryRuns: 0, writes: 0 };
  const request = client.request.bind(client);
  let began: number | undefined;
  client.request = async <T>(call: KubeCall) => {
    const isFreeze = call.path.endsWith(`/${FREEZE_NAME}`);
    if (isFreeze && isWrite(call)) began ??= performance.now();
    if (began === undefined || frozen.seconds > 0) return request<T>(call);

    const { metadata } = (call.body ?? {}) as { metadata?: { name?: string } };
    if (call.query?.dryRun) frozen.dryRuns++;
    else if (!isWrite(call)) frozen.reads++;
    else if (!(metadata?.name ?? call.path).includes(PROBE_PREFIX)) frozen.writes++;
    const answer = await request<T>(call);
    if (isFreeze && call.method === 'DELETE') frozen.seconds = secondsSince(began);
    return answer;
  };
  return frozen;
}

/** In seconds. */
type Result = Record<'whole' | 'frozen' | 'wait' | 'raw', number>;

async function measure(client: KubeClient, startDelayMs: number): Promise<Result> {
  const life = new AbortController();
  // This leaves the client itself unobserved, so that the collector's work is not counted as the migration's.
  const migrating = Object.create(client) as KubeClient;
  const frozen = observeFreeze(migrating);
  const collecting = keepCollectorBusy(client, life.signal);
  await sleep(startDelayMs);
  const began = performance.now();
  const { steps } = await migrate(migrating, SIZE).finally(() => life.abort());
  const whole = secondsSince(began);
  await collecting;

  console.log(`\nBegun ${startDelayMs / 1000} s after the garbage collector`);
  let wait = 0;
  for (const { name, startedAt = '', finishedAt = '' } of steps) {
    const seconds = (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
    if (name === 'await-collector') wait = seconds;
    console.log(`${name.padEnd(18)}${seconds.toFixed(1).padStart(6)} s`);
  }

  await client.create(NAMESPACES, { metadata: { name: 'baseline' } });
  const rawBegan = performance.now();
  await times(frozen.writes, (index) =>
    client.create(CONTROL_PLANES, { metadata: { namespace: 'baseline', name: `raw-${index}` }, spec: {} }),
  );
  const raw = secondsSince(rawBegan);
  const { seconds, writes, reads, dryRuns } = frozen;
  console.log(
    `frozen for ${seconds.toFixed(1)} s: ${count(writes)} writes, ${count(reads)} reads, ${count(dryRuns)} dry runs`,
  );
  console.log(`as many raw creates take ${raw.toFixed(1)} s, a ratio of ${(seconds / raw).toFixed(2)}`);
  return { whole, frozen: seconds, wait, raw };
}

const results: Result[] = [];
for (const startDelayMs of START_DELAYS_MS) {
  await withKubernetes(async (kubernetes) => {
    const { admin } = kubernetes.apiServer;
    await createCrds(admin, kplaneCrds('Cluster'));
    await times(SIZE, (index) => seed(admin, index));
    if (!(await kubernetes.startControllers())) throw new Error('This benchmark needs kube-controller-manager.');
    results.push(await measure(admin, startDelayMs));
  });
}

const medianOf = (figure: (result: Result) => number): number => median(results.map(figure));
const ratio = medianOf(({ frozen, raw }) => frozen / raw);
console.log(`\n${count(SIZE)} control planes on ${cpus().length} cores, as medians of ${results.length} runs`);
console.log(`the whole migration                 ${medianOf(({ whole }) => whole).toFixed(1)} s`);
console.log(`frozen, with the collector's wait   ${medianOf(({ frozen }) => frozen).toFixed(1)} s`);
console.log(`that wait alone                     ${medianOf(({ wait }) => wait).toFixed(1)} s`);
console.log(`as many raw creates, 16 at a time   ${medianOf(({ raw }) => raw).toFixed(1)} s`);
console.log(
  `ratio ${ratio.toFixed(2)}, which ${ratio <= TARGET_RATIO ? 'meets' : 'misses'} the target of ${TARGET_RATIO}`,
);
console.log(`ratio ${medianOf(({ frozen, wait, raw }) => (frozen - wait) / raw).toFixed(2)} without the wait`);
