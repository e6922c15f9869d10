import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Journal } from '@/lib/migration/journal';
import type { KubeClient } from '@/server/kube/client';
import { reviewIdentity } from '@/server/kube/reviews';
import { start } from '@/server/migration/launch';
import { propose } from '@/server/migration/propose';
import { resolveBinaries } from '@/server/sandbox/binaries';
import { startKubernetes, type Kubernetes } from '@/server/sandbox/kubernetes';
import { freePort } from '@/server/sandbox/ports';

const TENANT_COUNT = 50;

export function times(count: number, work: (index: number) => Promise<unknown>): Promise<unknown> {
  const limit = pLimit(16);
  return Promise.all(Array.from({ length: count }, (_, index) => limit(() => work(index))));
}

/** Migrates the control planes `cp-0`, `cp-1` and so on. */
export async function migrate(client: KubeClient, count: number): Promise<Journal> {
  const { username } = await reviewIdentity(client);
  const admin = { client, username, naming: {}, record() {}, signal: new AbortController().signal };
  const pairs = Array.from({ length: count }, (_, index) => [`cp-${index}`, `team-${index % TENANT_COUNT}`]);
  const request = { kind: 'scope' as const, assignments: Object.fromEntries(pairs) as Record<string, string> };
  const journal = await (await start(admin, request, await propose(admin, request))).ended;
  if (journal.phase !== 'AwaitingOperator') throw new Error(`The migration is ${journal.phase}: ${journal.error}`);
  return journal;
}

export async function withKubernetes(work: (kubernetes: Kubernetes) => Promise<void>): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
  const binaries = await resolveBinaries({ say: console.log });
  const kubernetes = await startKubernetes({ directory, binaries, port: await freePort(), tokens: {} });
  try {
    await work(kubernetes);
  } finally {
    await kubernetes.stop();
    await rm(directory, { recursive: true, force: true });
  }
}
