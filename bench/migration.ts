import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { CONTROL_PLANES, ENDPOINTS, NAMESPACES, REGISTRATIONS } from '@/lib/kube/resources';
import type { Journal } from '@/lib/migration/journal';
import { kplaneCrds } from '@/lib/schemas/crd';
import { reviewIdentity } from '@/server/auth/reviews';
import { createCrds } from '@/server/install';
import type { KubeClient } from '@/server/kube/client';
import { start } from '@/server/migration/commands';
import { propose } from '@/server/migration/request';
import { resolveBinaries } from '@/server/sandbox/binaries/resolve';
import { startKubernetes } from '@/server/sandbox/kubernetes';
import { freePort } from '@/server/sandbox/ports';
import { addLegacyControlPlane, readyStatus } from '@/test/support/legacy-fleet';

/* Times a migration against as many raw writes as it made, on the same API server. */

const CONTROL_PLANE_COUNT = 1000;
const TENANT_COUNT = 50;
const TARGET_RATIO = 1.5;
const URL = 'https://shared.example.com';

function times(count: number, work: (index: number) => Promise<unknown>): Promise<unknown> {
  const limit = pLimit(16);
  return Promise.all(Array.from({ length: count }, (_, index) => limit(() => work(index))));
}

async function timed<T>(work: () => Promise<T>): Promise<[number, T]> {
  const began = performance.now();
  const result = await work();
  return [(performance.now() - began) / 1000, result];
}

async function seed(client: KubeClient, index: number): Promise<void> {
  const name = `cp-${index}`;
  const endpointRef = { name: `${name}-endpoint` };
  await client.create(ENDPOINTS, { metadata: endpointRef, spec: { endpoint: URL } });
  await addLegacyControlPlane(client, { name }, { endpointRef });
  const created = await client.create(REGISTRATIONS, { metadata: { name }, spec: { controlPlaneRef: { name } } });
  await client.update(REGISTRATIONS, { ...created, status: readyStatus({ ready: true }) }, { subresource: 'status' });
}

/** Counts a client's requests that write. A dry run stores nothing, so it is counted apart. */
function countWrites(client: KubeClient): { writes: number; dryRuns: number } {
  const counts = { writes: 0, dryRuns: 0 };
  const request = client.request.bind(client);
  client.request = (call) => {
    if (call.query?.dryRun) counts.dryRuns++;
    else if (call.method !== 'GET' && !call.repeatable) counts.writes++;
    return request(call);
  };
  return counts;
}

async function migrate(client: KubeClient): Promise<Journal> {
  const { username } = await reviewIdentity(client);
  const admin = { client, username, naming: {}, signal: new AbortController().signal };
  const pairs = Array.from({ length: CONTROL_PLANE_COUNT }, (_, index) => [
    `cp-${index}`,
    `team-${index % TENANT_COUNT}`,
  ]);
  const request = { kind: 'scope' as const, assignments: Object.fromEntries(pairs) as Record<string, string> };
  const journal = await (await start(admin, request, await propose(admin, request))).ended;
  if (journal.phase !== 'AwaitingOperator') throw new Error(`The migration is ${journal.phase}: ${journal.error}`);
  return journal;
}

async function measure(client: KubeClient): Promise<void> {
  const counts = countWrites(client);
  const [total, { steps }] = await timed(() => migrate(client));
  const { writes, dryRuns } = counts;
  let work = total;
  for (const { name, startedAt = '', finishedAt = '' } of steps) {
    const seconds = (Date.parse(finishedAt) - Date.parse(startedAt)) / 1000;
    if (name === 'await-collector') work -= seconds;
    console.log(`${name.padEnd(18)}${seconds.toFixed(1).padStart(6)} s`);
  }

  await client.create(NAMESPACES, { metadata: { name: 'baseline' } });
  const [baseline] = await timed(() =>
    times(writes, (index) =>
      client.create(CONTROL_PLANES, { metadata: { namespace: 'baseline', name: `raw-${index}` }, spec: {} }),
    ),
  );
  console.log(
    `\n${CONTROL_PLANE_COUNT} control planes on ${cpus().length} cores: ${writes} writes and ${dryRuns} dry runs`,
  );
  console.log(`migration, less the collector wait  ${work.toFixed(1)} s`);
  console.log(`as many raw creates, 16 at a time   ${baseline.toFixed(1)} s`);
  console.log(`ratio ${(work / baseline).toFixed(2)}, against a target of ${TARGET_RATIO}`);
  console.log(`ratio ${(((work / baseline) * writes) / (writes + dryRuns)).toFixed(2)} if a dry run counts as a write`);
}

const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
const binaries = await resolveBinaries({ say: console.log });
const kubernetes = await startKubernetes({ directory, binaries, port: await freePort(), tokens: {} });
try {
  const { admin } = kubernetes.apiServer;
  await createCrds(admin, kplaneCrds('Cluster'));
  await times(CONTROL_PLANE_COUNT, (index) => seed(admin, index));
  await kubernetes.startControllers();
  await measure(admin);
} finally {
  await kubernetes.stop();
  await rm(directory, { recursive: true, force: true });
}
