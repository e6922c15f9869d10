import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { CLAIM_FORMAT } from '@/lib/claims/claim';
import type { ImportReply } from '@/lib/import/api';
import { readManifests } from '@/lib/import/read';
import { CONFIG_MAPS, NAMESPACES, resourcePath, ROLE_BINDINGS } from '@/lib/kube/resources';
import { count } from '@/lib/numbers';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { recordsOf } from '@/lib/state';
import { memberBinding } from '@/lib/tenants/subjects';
import { KubeClient } from '@/server/kube/client';
import { mapAtOnce, sleep, waitUntil } from '@/server/process/timing';
import { withServe } from './support/serve';

/*
 * One tenant's load, each case at a tenth of its size and then whole, while another tenant lists. It drives the built
 * `planedeck serve` with its heap capped as the chart does.
 */

const { positionals: only } = parseArgs({ allowPositionals: true });
const tokens = { admin: randomUUID(), heavy: randomUUID(), quiet: randomUUID() };
const LIST_TARGET_MS = 250;
const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

class Load {
  constructor(
    private readonly client: KubeClient,
    private readonly url: string,
  ) {}

  send(user: keyof typeof tokens, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
    return fetch(`${this.url}/api/v1${path}`, {
      method: body ? 'POST' : 'GET',
      body: typeof body === 'string' ? body : JSON.stringify(body),
      headers: { Authorization: `Bearer ${tokens[user]}` },
      signal,
    });
  }

  async call(user: keyof typeof tokens, path: string, body?: unknown): Promise<string> {
    const response = await this.send(user, path, body);
    if (!response.ok) throw new Error(await response.text());
    return response.text();
  }

  /** Such as `4 × 200, 20 × 429`. */
  async burst(count: number, send: (index: number) => Promise<Response>, { read = true } = {}): Promise<string> {
    // Held until all have come, since a stream that is garbage collected is closed.
    const responses = await Promise.all(
      range(count).map(async (index) => {
        const response = await send(index);
        if (read || !response.ok) await response.arrayBuffer();
        return response;
      }),
    );
    const statuses = responses.map(({ status }) => status);
    return [...new Set(statuses)]
      .sort()
      .map((status) => `${statuses.filter((each) => each === status).length} × ${status}`)
      .join(', ');
  }

  /** Each prepares its case, and resolves to the part that is timed. That resolves to a note. */
  readonly cases: Record<string, [size: number, prepare: (size: number) => Promise<() => Promise<string>>]> = {
    'imports at once': [
      24,
      async (size) => () => this.burst(size, () => this.send('heavy', '/imports?dryRun=true', labelled(1, 950))),
    ],
    'kB in one object': [950, (size) => this.oneObject(size)],
    'kB in many objects': [950, async (size) => () => this.outcomes(labelled(size, size))],
    members: [1000, (size) => this.members(size)],
    streams: [4000, async (size) => () => this.streams(size)],
    'projects at once': [100, async (size) => () => this.projects(size)],
    'exported control planes': [5000, (size) => this.exporting(size)],
    'levels of nesting': [
      20_000,
      async (size) => () =>
        this.burst(1, () =>
          this.send('heavy', '/namespaces/heavy/blueprints', `{"spec":${'['.repeat(size)}${']'.repeat(size)}}`),
        ),
    ],
  };

  private async outcomes(file: string): Promise<string> {
    const { items } = JSON.parse(await this.call('heavy', '/imports?dryRun=true', file)) as ImportReply;
    return [...new Set(items.map(({ outcome, error }) => error?.message.slice(0, 80) ?? outcome))].join(', ');
  }

  private async oneObject(size: number): Promise<() => Promise<string>> {
    const file = labelled(1, size);
    const object = readManifests(Buffer.from(file))[0]?.content as unknown as ControlPlane;
    const raw = await timed(() => this.client.create(CONTROL_PLANES, { ...object, spec: {} }, { dryRun: true }));
    return async () => `${await this.outcomes(file)}; the API server's own dry run took ${raw.toFixed(0)} ms`;
  }

  private async members(size: number): Promise<() => Promise<string>> {
    const [parent, name, plain] = [`crowd-${size}`, `crowd-${size}-team`, `plain-${size}`];
    await this.call('admin', '/tenants', { name: parent, owner: { kind: 'User', name: 'heavy' } });
    await this.client.create(NAMESPACES, { metadata: { name: plain } });
    const bind = (namespace: string): Promise<unknown> =>
      mapAtOnce(16, range(size), (index) =>
        this.client.create(ROLE_BINDINGS, memberBinding(namespace, { kind: 'User', name: `user-${index}` }, 'viewer')),
      );
    await bind(parent);
    const raw = await timed(() => bind(plain));
    const copies = async (): Promise<number> => {
      const path = resourcePath(ROLE_BINDINGS, { namespace: name });
      const page = await this.client.request<{ metadata: { remainingItemCount?: number } }>({
        method: 'GET',
        path,
        query: { limit: 1 },
      });
      return page.metadata.remainingItemCount ?? 0;
    };
    return async () => {
      const copying = await timed(async () => {
        await this.call('heavy', '/tenants', { name, parent });
        await waitUntil('the copies', async () => (await copies()) >= size);
      });
      return `${(copying / raw).toFixed(2)} times the raw writes, which took ${raw.toFixed(0)} ms`;
    };
  }

  private async streams(size: number): Promise<string> {
    const life = new AbortController();
    setMaxListeners(0, life.signal);
    // In waves, as a listening socket's backlog allows.
    const limit = pLimit(100);
    return this.burst(size, () => limit(() => this.send('heavy', '/events', undefined, life.signal)), {
      read: false,
    }).finally(() => life.abort());
  }

  private async projects(size: number): Promise<string> {
    const create = (user: 'heavy' | 'quiet', index: number): Promise<Response> =>
      this.send(user, '/tenants', { name: `${user}-${size}-${index}`, parent: user });
    const burst = this.burst(size, (index) => create('heavy', index));
    await sleep(200);
    const other = await timed(() => create('quiet', 0));
    return `${await burst}; another organisation's create took ${other.toFixed(0)} ms`;
  }

  private async exporting(size: number): Promise<() => Promise<string>> {
    const namespace = `fleet-${size}`;
    await this.call('admin', '/tenants', { name: namespace, owner: { kind: 'User', name: 'heavy' } });
    await mapAtOnce(16, range(size), (index) =>
      this.client.create(CONTROL_PLANES, { metadata: { namespace, name: `${namespace}-${index}` }, spec: {} }),
    );
    const claims = async (): Promise<number> =>
      (await this.client.list(CONFIG_MAPS, { ...recordsOf(CLAIM_FORMAT), metadataOnly: true })).items.filter(
        ({ metadata }) => metadata.name.startsWith(`claim-${namespace}-`),
      ).length;
    await waitUntil('the claims', async () => (await sleep(1_000).then(claims)) === size, { timeoutMs: 180_000 });
    return async () => `${((await this.call('heavy', `/export?namespace=${namespace}`)).length / 1000).toFixed(0)} kB`;
  }

  /** Resolves to the work's result, and to the quiet tenant's list at p95 and at worst meanwhile. */
  async beside<T>(work: () => Promise<T>): Promise<[T, number, number]> {
    const times: number[] = [];
    let isDone = false;
    const working = work().finally(() => (isDone = true));
    working.catch(() => undefined);
    do times.push(await timed(() => this.call('quiet', '/control-planes')));
    while (!(await sleep(20).then(() => isDone)));
    return [await working, times.sort((a, b) => a - b)[Math.floor(times.length * 0.95)] ?? NaN, times.at(-1) ?? NaN];
  }
}

/** Valid control planes with many short labels, of about so many kilobytes in all. */
function labelled(objects: number, kilobytes: number): string {
  const labels = range(Math.floor((kilobytes * 1000) / objects - 130) / 14).map(
    (index) => `    k${index.toString(36).padStart(4, '0')}: vv\n`,
  );
  const header = (index: number): string =>
    `apiVersion: controlplane.kplane.dev/v1alpha1\nkind: ControlPlane\nmetadata:\n  name: n${index}\n  namespace: heavy\n  labels:\n`;
  return range(objects)
    .map((index) => header(index) + labels.join(''))
    .join('---\n');
}

async function measure(load: Load, pid: number | undefined): Promise<void> {
  for (const name of ['heavy', 'quiet'] as const) {
    await load.call('admin', '/tenants', { name, owner: { kind: 'User', name }, controlPlane: { name: 'dev' } });
    await waitUntil('access', async () => (await load.call(name, '/namespaces')).includes(name));
  }
  const [, idle] = await load.beside(() => sleep(2_000));
  console.log(
    `Baseline: another tenant's list with no load, p95: ${idle.toFixed(0)} ms. The target is ${LIST_TARGET_MS} ms.\n`,
  );

  for (const [label, [whole, prepare]] of Object.entries(load.cases)) {
    if (only.length > 0 && !only.some((word) => label.includes(word))) continue;
    for (const size of [Math.round(whole / 10), whole]) {
      const work = await prepare(size);
      const began = performance.now();
      const [note, p95, worst] = await load.beside(work);
      const figures = [performance.now() - began, p95, worst].map((ms) => `${ms.toFixed(0)} ms`.padStart(9));
      console.log(
        `${`${count(size)} ${label}`.padEnd(30)}${figures[0]}   list p95${figures[1]} ${p95 <= LIST_TARGET_MS ? 'met ' : 'MISS'} worst${figures[2]}  ${note}`,
      );
    }
  }
  const peak = /VmHWM:\s*(\d+)/.exec(await readFile(`/proc/${pid}/status`, 'utf8').catch(() => ''))?.[1];
  if (peak) console.log(`\nThe server's peak resident memory: ${(Number(peak) / 1024).toFixed(0)} MB`);
}

await withServe({ tokens }, ({ admin, url, pid }) => measure(new Load(admin, url), pid));
