import { cpus } from 'node:os';
import { NAMESPACES } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { createCrds } from '@/server/installation/install';
import type { KubeClient } from '@/server/kube/client';
import { addLegacyControlPlane, readyStatus } from '@/test/support/legacy-fleet';
import { migrate, times, withKubernetes } from './migration/common';
import type { KubeCall } from '@/server/kube/transport';

/* Times a migration against as many raw writes as it made, on the same API server. */

const CONTROL_PLANE_COUNT = 1000;
const TARGET_RATIO = 1.5;
/** The API server holds each create this long while its CRD is under five seconds old. */
const HELD_MS = 2_000;
const URL = 'https://shared.example.com';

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
function countWrites(client: KubeClient): { writes: number; dryRuns: number; held: number } {
  const counts = { writes: 0, dryRuns: 0, held: 0 };
  const request = client.request.bind(client);
  client.request = <T>(call: KubeCall) => {
    if (call.query?.dryRun) counts.dryRuns++;
    else if (call.method !== 'GET' && !call.repeatable) counts.writes++;
    const began = performance.now();
    return request<T>(call).finally(
      () => call.method === 'POST' && performance.now() - began >= HELD_MS && counts.held++,
    );
  };
  return counts;
}

async function measure(client: KubeClient): Promise<void> {
  const counts = countWrites(client);
  const [total, { steps }] = await timed(() => migrate(client, CONTROL_PLANE_COUNT));
  const { writes, dryRuns, held } = counts;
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
  console.log(`creates that were held for 2 s      ${held}`);
  console.log(`migration, less the collector wait  ${work.toFixed(1)} s`);
  console.log(`as many raw creates, 16 at a time   ${baseline.toFixed(1)} s`);
  console.log(`ratio ${(work / baseline).toFixed(2)}, against a target of ${TARGET_RATIO}`);
  console.log(`ratio ${(((work / baseline) * writes) / (writes + dryRuns)).toFixed(2)} if a dry run counts as a write`);
}

await withKubernetes(async (kubernetes) => {
  const { admin } = kubernetes.apiServer;
  await createCrds(admin, kplaneCrds('Cluster'));
  await times(CONTROL_PLANE_COUNT, (index) => seed(admin, index));
  await kubernetes.startControllers();
  await measure(admin);
});
