import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync } from 'node:fs';
import { appendFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createGunzip, gzipSync } from 'node:zlib';
import { generateX25519Identity } from 'age-encryption';
import { isoTime, type HistoryEntry } from '@/lib/activity/entries';
import type { ActivityList } from '@/lib/activity/requests';
import { digest } from '@/lib/digest';
import { NAMESPACES } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { ActivityFiles } from '@/server/activity/files';
import { loadClients } from '@/server/kube/clients';
import { waitUntil } from '@/server/process/timing';
import { ADMIN_USER } from '@/server/sandbox/seed';
import { Documents } from '@/server/snapshots/storage/documents';
import { folderStore } from '@/server/snapshots/storage/folder';
import { ms, report, reportUnder, timed } from './fleet/measure';

/*
 * A month of one tenant's history, through the API of a sandbox whose store is a folder. That tenant wrote half of all
 * entries, a day at a time, and fifty others share the rest. Each sample reads a month that no other has read, so no file
 * is in Planedeck's cache. The baseline picks the same month out of one gzipped log of JSON lines.
 */

const [SIZE = 1_000_000] = process.argv.slice(2).map(Number);
const [DAYS, MONTH, OTHERS, SAMPLES] = [360, 30, 50, 3];
const DAY_MS = 86_400_000;
const TARGET_MS = 1_000;
const PER_DAY = Math.ceil(SIZE / 2 / DAYS);
const TODAY = Math.floor(Date.now() / DAY_MS) * DAY_MS;

let made = 0;

/** The first of them is the rare one. `day` counts back from yesterday. */
function entriesOf(namespace: string, day: number, days: number, count: number): HistoryEntry[] {
  const from = TODAY - (day + days) * DAY_MS;
  return Array.from({ length: count }, (_, index) => ({
    at: isoTime(from + Math.floor((index * days * DAY_MS) / count)),
    id: ((++made * 2_654_435_761) % 2 ** 48).toString(16).padStart(12, '0'),
    user: index === 0 && day % 10 === 0 ? 'auditor@example.com' : `token:pipeline-${index % 7}`,
    action: `patched deployments/web-${made.toString(36)} in shop-${index % 13}`,
    request: `kubectl, with the token ${(index % 7).toString().repeat(12)}`,
    namespace,
    controlPlane: `plane-${index % 5}`,
    level: 'view',
  }));
}

const directory = await mkdtemp(join(tmpdir(), 'planedeck-bench-'));
const [store, keyFile, log, data] = ['store', 'key', 'log.gz', 'sandbox'].map((name) => join(directory, name)) as [
  string,
  string,
  string,
  string,
];
const key = await generateX25519Identity();
await writeFile(keyFile, key);
const flags = [
  '--scenario=empty',
  '--port=0',
  `--data-dir=${data}`,
  `--snapshot-store=${store}`,
  `--snapshot-key=${keyFile}`,
];
const sandbox = spawn(process.execPath, ['dist/planedeck.js', 'sandbox', ...flags], { stdio: 'ignore' });
const exited = once(sandbox, 'exit');

try {
  const announcement = join(data, 'sandbox.json');
  await waitUntil('the sandbox', () => existsSync(announcement), { timeoutMs: 300_000 });
  const { url, kubeconfig, tokens } = JSON.parse(await readFile(announcement, 'utf8')) as {
    url: string;
    kubeconfig: string;
    tokens: Record<string, string>;
  };
  async function ask(path: string, body?: object): Promise<string> {
    const headers = { Authorization: `Bearer ${tokens[ADMIN_USER]}`, 'Content-Type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, {
      headers,
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response.text();
  }
  await ask('/tenants', { name: 'acme' });
  const { service } = loadClients({ kubeconfig });
  const uidOf = async (name: string): Promise<string> => (await service.get(NAMESPACES, { name }))?.metadata.uid ?? '';
  const documents = new Documents(folderStore(store), async () => [key]);
  const files = new ActivityFiles(documents, digest(await uidOf(STATE_NAMESPACE)).slice(0, 12));
  async function append(home: string, entries: HistoryEntry[]): Promise<void> {
    const lines = gzipSync(entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''), { level: 1 });
    await Promise.all([files.append({ home, source: 'kubectl' }, entries), appendFile(log, lines)]);
  }

  const home = await uidOf('acme');
  const setUp = await timed(async () => {
    for (let day = DAYS - 1; day >= 0; day--) {
      await append(home, entriesOf('acme', day, 1, PER_DAY));
      for (let other = 0; day % MONTH === 0 && other < OTHERS; other++)
        await append(`other-${other}`, entriesOf(`other-${other}`, day, MONTH, Math.ceil((PER_DAY * MONTH) / OTHERS)));
    }
  });
  report('Written', `${made} entries in ${(await files.list()).length} files, ${ms(setUp)}`);

  let monthsRead = 0;
  const nextMonth = (): { since: string; until: string } => {
    const until = TODAY - monthsRead++ * MONTH * DAY_MS;
    return { since: isoTime(until - MONTH * DAY_MS), until: isoTime(until) };
  };
  function expectRows(work: string, found: number, expected: number): void {
    if (found !== expected) throw new Error(`${work} gave ${found} entries, and not ${expected}.`);
  }
  /** It reports the slowest sample. */
  async function measure(work: string, path: string, expected: number): Promise<void> {
    const times: number[] = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      let text = '';
      const query = new URLSearchParams({ namespace: 'acme', ...nextMonth() });
      times.push(await timed(async () => (text = await ask(`${path}${query}`))));
      expectRows(
        work,
        path.includes('.csv') ? text.split('\n').length - 2 : (JSON.parse(text) as ActivityList).items.length,
        expected,
      );
    }
    reportUnder(work, Math.max(...times), TARGET_MS);
  }
  await measure('The first page of a month', '/activity?', Math.min(50, PER_DAY * MONTH));
  await measure("A person's three entries in a month", '/activity?user=auditor@example.com&', 3);
  await measure(`A month as CSV, ${PER_DAY * MONTH} rows`, '/activity.csv?', PER_DAY * MONTH);
  report('The first page across the fleet', ms(await timed(() => ask('/activity'))));

  const { since, until } = nextMonth();
  let found = 0;
  const baseline = await timed(async () => {
    for await (const line of createInterface({ input: createReadStream(log).pipe(createGunzip()) })) {
      const { at, namespace } = JSON.parse(line) as HistoryEntry;
      if (namespace === 'acme' && at >= since && at < until) found++;
    }
  });
  expectRows('The baseline', found, PER_DAY * MONTH);
  report('Baseline: the month out of one log', ms(baseline));
} finally {
  sandbox.kill();
  await exited;
  await rm(directory, { recursive: true, force: true });
}
